"""The live searches of a study, as a Slurm job array."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from submitit.helpers import Checkpointable

from nasnoise_bench.benchmark import TableBenchmark
from nasnoise_bench.benchmark.tables.live import LiveOptions
from nasnoise_bench.generate.running.cost import estimate
from nasnoise_bench.generate.running.slurm import GPU_SPEEDUP, JobArray, Submitted, size_array
from nasnoise_bench.generate.running.slurm_options import SlurmOptions
from nasnoise_bench.replicates import Replicate, replicate_of_run
from nasnoise_bench.search import Run
from nasnoise_bench.store import Job, Table
from nasnoise_bench.study.experiment import LiveSearch, read_at, run_live

_TIMED = 100  # The cost of a training is estimated on this many random configurations.


@dataclass(frozen=True)
class Share(Checkpointable):
    """One job of the array. The table is its checkpoint: a requeued job trains what is missing."""

    table: Table
    options: LiveOptions
    searches: tuple[LiveSearch, ...]

    def __call__(self) -> None:
        with TableBenchmark(self.table, self.options) as bench:
            run_live(bench, self.searches)


def submit(bench: TableBenchmark, planned: Sequence[LiveSearch], slurm: SlurmOptions) -> Submitted:
    """Submit the searches that are neither done nor queued. The result counts searches."""
    table, maker = bench.live.table, bench.live.row_maker  # This checks the scans.
    options = replace(bench.live.options, workers=bench.live.options.workers or 1)
    array = JobArray(table, "study")
    # The queue is read before the records, so that a job that ends in between is not missed.
    taken = {LiveSearch(*search) for search in array.queued()}
    recorded = bench.recorded_runs()
    missing = [search for search in planned if not any(_covers(run, search) for run in recorded)]
    searches = [search for search in missing if search not in taken]
    nothing = array.report(len(planned) - len(missing), len(missing) - len(searches))
    if not searches:
        return nothing
    jobs = [Job(bench.space.sample(seed), Replicate.standard(0)) for seed in range(_TIMED)]
    seconds = estimate(maker, jobs, GPU_SPEEDUP if options.device == "cuda" else 1).seconds / _TIMED
    trainings, workers = sum(search.budget for search in searches), options.workers or 1
    slurm = replace(slurm, jobs=min(slurm.jobs or len(searches), len(searches)))
    count, minutes, requeues = size_array(trainings * seconds / 60, trainings, workers, slurm)
    shares = [tuple(searches[number::count]) for number in range(count)]
    tasks = [Share(bench.table, options, share) for share in shares]
    ids = array.send(tasks, shares, minutes, requeues, slurm.resources(workers, options.device))
    return replace(nothing, submitted=len(searches), jobs=ids, minutes=minutes)


def _covers(run: Run, search: LiveSearch) -> bool:
    """Whether the run is this search, or continues it, and the search's answers have their scores.

    Other commands record runs too: with options, on any replicate, or with unscored answers.
    """
    made = run.algorithm, run.setup, min(run.budget, search.budget), run.seed, run.run
    if made != search or run.options or run.replicate != replicate_of_run(run.run):
        return False
    answers = filter(None, map(run.answer_at, read_at(search.searcher, search.budget)))
    return all(answer.independent_score is not None for answer in answers)
