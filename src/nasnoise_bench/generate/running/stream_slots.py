"""Decides which stream of batches to make next, and which stored stream it replaces."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nasnoise_bench.generate.planning.order import Jobs, in_stacks, stream_key
from nasnoise_bench.store import Job


class Piece(NamedTuple):
    """Some steps of a stream, for a worker to make."""

    key: Job
    slot: int
    steps: range


@dataclass
class _Held:
    slot: int
    missing: int  # the number of pieces that are not made yet


class StreamSlots:
    """Up to `slots` streams, each made of its `pieces`. They stay from one run to the next.

    A stream gives up its slot only when the run has no more use for it, so no run makes one twice.
    `on_shortage` is called when a stream must be made again for lack of a slot.
    """

    def __init__(
        self, slots: int, pieces: Callable[[Job], Sequence[range]], on_shortage: Callable[[], None]
    ) -> None:
        self.slots, self._cuts, self._on_shortage = slots, pieces, on_shortage
        self._opened = 0  # the number of slots that have been handed out
        self._free: list[int] = []  # the opened slots that hold no stream
        self._held: dict[Job, _Held] = {}  # in the order of their last use
        self._dropped: set[Job] = set()
        self._uses: Counter[Job] = Counter()
        self._wanted: deque[Job] = deque()
        self._pieces: deque[Piece] = deque()

    def add(self, jobs: Iterable[Job], size: int) -> list[Jobs]:
        """The jobs in stacks. They keep their order unless their streams outnumber the slots."""
        jobs = list(jobs)
        self._uses += Counter(_streams_of(jobs))
        if len(self._uses) > self.slots:
            turns = {key: (key not in self._held, turn) for turn, key in enumerate(self._uses)}
            jobs.sort(key=lambda job: turns[stream_key(job)])
        size = min(size, self.slots or size)
        stacks: list[Jobs] = in_stacks(jobs, size) if size > 1 else [(job,) for job in jobs]
        keys = dict.fromkeys(key for stack in stacks for key in _streams_of(stack))
        self._wanted.extend(key for key in keys if key not in self._held)
        return stacks

    def abandon(self) -> None:
        """Forget the jobs. A stream that was being made will start over."""
        for key in [key for key, held in self._held.items() if held.missing]:
            self._free.append(self._held.pop(key).slot)
        self._uses.clear()
        self._wanted.clear()
        self._pieces.clear()

    def next_piece(self) -> Piece | None:
        """The piece that is needed soonest. None if none is left, or its stream has no slot yet."""
        while self._wanted and not self._pieces:
            key = self._wanted[0]
            if self._uses[key] and key not in self._held:
                if (slot := self._claim_slot()) is None:
                    return None
                self._pieces.extend(Piece(key, slot, steps) for steps in self._cuts(key))
                self._held[key] = _Held(slot, len(self._pieces))
                if key in self._dropped:
                    self._on_shortage()
            self._wanted.popleft()
        return self._pieces.popleft() if self._pieces else None

    def made(self, piece: Piece) -> None:
        if held := self._held.get(piece.key):
            held.missing -= 1

    def failed(self, piece: Piece) -> None:
        """The disk may be full, so the piece's slot is given up and no new slot is opened."""
        self._held.pop(piece.key, None)
        self._pieces = deque(other for other in self._pieces if other.key != piece.key)
        self.slots, self._free = len(self._held), []

    def is_ready(self, stack: Jobs) -> bool:
        return all(map(self._is_made, _streams_of(stack)))

    def is_under_way(self, stack: Jobs) -> bool:
        return any(key in self._held and self._held[key].missing for key in _streams_of(stack))

    def take(self, stack: Jobs) -> tuple[int | None, ...]:
        """The slots of a stack that starts, with None for a stream that is not made."""
        keys = _streams_of(stack)
        for key in keys:
            if not self._is_made(key):
                self._uses[key] -= 1
                if self._uses[key] or key in self._dropped:
                    self._on_shortage()
                self._dropped.add(key)
        return tuple(self._held[key].slot if self._is_made(key) else None for key in keys)

    def finished(self, stack: Jobs, slots: Sequence[int | None]) -> None:
        for key, slot in zip(_streams_of(stack), slots, strict=True):
            if slot is not None:
                self._uses[key] -= 1
                self._held[key] = self._held.pop(key)

    def forget(self) -> None:
        self._held, self._dropped, self._free, self._opened = {}, set(), [], 0

    def _is_made(self, key: Job) -> bool:
        return key in self._held and not self._held[key].missing

    def _claim_slot(self) -> int | None:
        if self._free:
            return self._free.pop()
        if len(self._held) < self.slots:
            self._opened += 1
            return self._opened - 1
        # A search goes through its replicates in turn, so it will need the stream that it used last
        # later than any other.
        spent = next((old for old in reversed(self._held) if not self._uses[old]), None)
        if spent is None:
            return None
        self._dropped.add(spent)
        return self._held.pop(spent).slot


def _streams_of(jobs: Iterable[Job]) -> list[Job]:
    return [stream_key(job) for job in jobs]
