"""Hands a plan's unfinished jobs to an executor, and stores the rows as they come back."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from nasnoise_bench.data.checking.scans import Progress
from nasnoise_bench.errors import Notify, warn
from nasnoise_bench.generate.planning.plan import Plan
from nasnoise_bench.generate.running.executor import Executor, Failure
from nasnoise_bench.store import KEY, Job, Row, Table
from nasnoise_bench.store.rows import jobs_of
from nasnoise_bench.store.shards import KINDS

# Seconds between shards. The first shards come sooner, to show early that the table can be written.
FIRST_FLUSH, LONGEST_FLUSH = 1.0, 20.0


@dataclass(frozen=True)
class Generated:
    trained: int
    skipped: int
    failures: tuple[Failure, ...]


def unfinished(table: Table | None, jobs: Sequence[Job]) -> list[Job]:
    finished = set(jobs_of(table.read(KEY))) if table else set()
    return [job for job in jobs if job not in finished]


def generate(
    table: Table,
    plan: Plan,
    executor: Executor,
    *,
    progress: Progress | None = None,
    notify: Notify = warn,
) -> Generated:
    """Train what the table lacks. Finished rows are stored also when this is interrupted."""
    with closing(executor):
        planned, jobs = begin(table, plan, notify)
        failures = train_into(table, jobs, executor, progress, notify)
    return Generated(len(jobs) - len(failures), planned - len(jobs), tuple(failures))


def begin(table: Table, plan: Plan, notify: Notify) -> tuple[int, list[Job]]:
    """Record the plan's samples and folds. Returns its size and its unfinished jobs."""
    _write_off_lost_shards(table, notify)
    planned = plan.jobs()
    jobs = unfinished(table, planned)
    for part in plan.parts:
        if any(map(plan.only, part.replicates)):
            table.add_sample(part.sample, part.archs)
    table.list_folds({job.replicate.partition for job in planned})
    return len(planned), jobs


def train_into(
    table: Table, jobs: list[Job], executor: Executor, progress: Progress | None, notify: Notify
) -> list[Failure]:
    held: list[Row] = []
    failures = []
    done = 0
    interval, flushed = FIRST_FLUSH, time.monotonic()
    try:
        with closing(executor.run(jobs)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, Failure):
                    failures.append(outcome)
                    notify(str(outcome))
                elif outcome is not None:
                    held.append(outcome)
                if held and time.monotonic() - flushed >= interval:
                    table.append(held)
                    held = []
                    interval, flushed = min(2 * interval, LONGEST_FLUSH), time.monotonic()
                done += outcome is not None
                if progress:
                    progress(done, len(jobs))
    finally:
        table.append(held)
    return failures


def _write_off_lost_shards(table: Table, notify: Notify) -> None:
    if not table.write_folder.is_dir():
        return
    for shards in map(table.writable().shards, KINDS):
        for shard in shards.lost():
            notify(f"{shard} is missing. What it held of this plan is made again.")
            shards.entry(shard).unlink(missing_ok=True)
