"""Whether stored rows come out again."""

import random
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nasnoise_bench.data.checking.scans import Progress
from nasnoise_bench.errors import InputError, Notify, warn
from nasnoise_bench.generate.cohort import profile_of, row_maker_for
from nasnoise_bench.generate.running.executor import Executor, Failure
from nasnoise_bench.generate.running.pool import count_workers
from nasnoise_bench.generate.running.stacks import open_pool
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.store import Job, Row, Table
from nasnoise_bench.store.repeats import why_different
from nasnoise_bench.store.rows import MAX_INDEX, from_arrow
from nasnoise_bench.training.train import resolve_engine

# A sound table is called faulty with at most this probability.
_FALSE_ALARM = 0.001


@dataclass(frozen=True)
class Drift:
    """New minus stored Dice, over the rows that another engine or other batches trained."""

    rows: int
    rms_difference: float
    rms_seed_difference: float  # between two seeds of the same trainings, on this machine
    within_seed_noise: bool  # False only on clear evidence, which takes at least 10 rows
    mean_shift: float
    interval: tuple[float, float] | None  # the 95% interval of the mean shift
    mean_shifts: bool


@dataclass(frozen=True)
class Retrained:
    engine: str
    retrained: int
    identical: int
    drift: Drift | None
    problems: tuple[str, ...]


def retrain(
    table: Table,
    data: str | Path,
    count: int,
    *,
    seed: int = 0,
    engine: str = "auto",
    device: str = "cpu",
    workers: int | None = None,
    progress: Progress | None = None,
    notify: Notify = warn,
) -> Retrained:
    """Train `count` random rows again, and store nothing."""
    stored = _choose(table, count, seed)
    if engine == "auto":
        usual = Counter(row.engine for row in stored).most_common(1)[0][0]
        with suppress(InputError):
            engine = resolve_engine(usual, device, profile_of(table).schedule)
    workers = count_workers(workers, device)
    # Nothing is stored, so another copy of the scans is fine, even one that fails today's checks.
    maker = row_maker_for(
        table, data, engine=engine, device=device, notify=notify, other_copy=True, as_before=True
    )
    problems: list[str] = []
    with closing(open_pool(maker, workers)) as pool:
        again = _train(pool, [row.job for row in stored], problems, progress)
        pairs = [(row, again[row.job]) for row in stored if row.job in again]
        causes = [why_different(*pair) for pair in pairs]
        # These rows are chosen by engine and batches. Choosing by outcome would bias the drift.
        foreign = [(old, new) for old, new in pairs if not _must_repeat(old, new)]
        if all(old.same_results(new) for old, new in foreign):
            foreign = []
        reseeded = _train(pool, [_reseeded(old.job) for old, _ in foreign], problems, progress)
    for (old, new), cause in zip(pairs, causes, strict=True):
        if cause in ("conflict", "stream"):
            problems.append(_describe(old, new))
    scores = [
        (old.dice, new.dice, reseeded[_reseeded(old.job)].dice)
        for old, new in foreign
        if _reseeded(old.job) in reseeded
    ]
    drift = measure_drift(*np.array(scores).T) if scores else None
    if drift and not drift.within_seed_noise:
        problems.append(
            f"On {maker.engine}, rows differ from the stored ones by more than seeds do."
        )
    return Retrained(maker.engine, len(pairs), causes.count("same"), drift, tuple(problems))


def measure_drift(stored: np.ndarray, again: np.ndarray, reseeded: np.ndarray) -> Drift:
    from scipy import stats

    change, noise = again - stored, reseeded - again
    larger = stats.binomtest(
        int(np.sum(abs(change) > abs(noise))), len(change), alternative="greater"
    )
    shift, interval = float(change.mean()), None
    if len(change) > 1:
        margin = float(stats.t.ppf(0.975, len(change) - 1) * stats.sem(change))
        interval = shift - margin, shift + margin
    return Drift(
        rows=len(change),
        rms_difference=float(np.sqrt(np.mean(change**2))),
        rms_seed_difference=float(np.sqrt(np.mean(noise**2))),
        within_seed_noise=bool(larger.pvalue > _FALSE_ALARM),
        mean_shift=shift,
        interval=interval,
        mean_shifts=interval is not None and not interval[0] <= 0 <= interval[1],
    )


def _choose(table: Table, count: int, seed: int) -> list[Row]:
    rows = table.read()
    baselines = table.baselines()
    numbers = [n for n, arch in enumerate(rows["arch"].to_pylist()) if arch not in baselines]
    if count < 1 or not numbers:
        raise InputError(
            f"Cannot retrain {count} of the {len(numbers)} rows of {table.name}. Ask for at least "
            "one, of a table that has some."
        )
    chosen = random.Random(seed).sample(numbers, min(count, len(numbers)))
    return sorted(from_arrow(rows.take(chosen)), key=lambda row: row.replicate)


def _train(
    pool: Executor, jobs: Sequence[Job], problems: list[str], progress: Progress | None
) -> dict[Job, Row]:
    rows = {}
    for done, outcome in enumerate(filter(None, pool.run(jobs)), start=1):
        if isinstance(outcome, Failure):
            problems.append(str(outcome))
        else:
            rows[outcome.job] = outcome
        if progress:
            progress(done, len(jobs))
    return rows


def _must_repeat(old: Row, new: Row) -> bool:
    return (old.engine, old.stream) == (new.engine, new.stream) and old.engine.startswith("native")


def _reseeded(job: Job) -> Job:
    partition, fold, *seeds = job.replicate
    return Job(job.arch, Replicate(partition, fold, *(MAX_INDEX - seed for seed in seeds)))


def _describe(old: Row, new: Row) -> str:
    cause = (
        f"its batch stream differs ({new.stream}, stored {old.stream}). Check that the scans and "
        "the versions of batchgenerators, SciPy and SimpleITK are those that made the table. "
        "NumPy can also round a rare voxel otherwise with AVX-512 than without it"
        if old.stream != new.stream
        else f"neither its batches nor its engine explain that. It was made by version "
        f"{old.version} on {old.hardware}; retrain it with that version"
    )
    return f"{old.job} retrains otherwise (Dice {new.dice:.6f}, stored {old.dice:.6f}): {cause}."
