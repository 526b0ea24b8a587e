"""What the generator needs from whatever runs its trainings."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Protocol

from nasnoise_bench.store import Job, Row


@dataclass(frozen=True)
class Failure:
    """A training that raised or crashed. It has no row, so the next run tries it again."""

    job: Job
    cause: str

    def __str__(self) -> str:
        return f"{self.job} failed: {self.cause}"


class Executor(Protocol):
    def run(self, jobs: Iterable[Job]) -> Generator[Row | Failure | None, None, None]:
        """Start jobs in order, and yield each outcome as it arrives.

        Yields None after a second without an outcome, so that the caller can store what it holds.
        Closing the generator abandons the running jobs. A fault that would fail every job raises.
        """

    def close(self) -> None:
        """Stop all workers."""
