"""Whole trainings an hour on a GPU, against plain eager PyTorch in the same run.

python benchmarks/gpu.py [--tests] [--workload paper|joint] [--data DIR] [--stack N] [--archs 6]

`paper` stacks the replicates of full-size networks. `joint` stacks the configurations of small
networks, and then compares their scores with the native engine's.

The time runs from asking for the rows to having them, so it holds augmentation and scoring. Eager
PyTorch trains each network once, in float32, and scores it on a core. Its batches too are made
once, on all cores.
"""

import argparse
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import which
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
import torch

from nasnoise_bench.arguments import count_cores
from nasnoise_bench.data.phantom import write_phantom
from nasnoise_bench.generate.cohort import row_maker_for
from nasnoise_bench.generate.planning.choices import Choices
from nasnoise_bench.generate.running.executor import Executor, Failure
from nasnoise_bench.generate.running.pool import visible_gpus
from nasnoise_bench.generate.running.row_maker import RowMaker
from nasnoise_bench.generate.running.stacks import open_pool
from nasnoise_bench.generate.running.training_pool import TrainingPool
from nasnoise_bench.replicates import FOLDS, Replicate
from nasnoise_bench.space import get_space
from nasnoise_bench.store import Job, Row

COMPARED = 60  # rows, against the native engine
OTHER_SEED = 1
TESTS = (
    "tests/training/test_stack.py",
    "tests/training/test_device_scoring.py",
    "tests/generate/test_stacks.py",
)
WARM_UP = Job("dI-uI", Replicate.of_split(0, 0, seed=1000))


@contextmanager
def utilisation(gpus: Sequence[str]) -> Iterator[list[int]]:
    """Afterwards, the percentages of the time in which a kernel ran, five for each second."""
    samples: list[int] = []
    if not gpus or not which("nvidia-smi"):
        yield samples
        return
    query = ["--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "--loop-ms=200"]
    command = ["nvidia-smi", f"--id={gpus[0]}", *query]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            yield samples
        finally:
            watcher.terminate()
        samples += map(int, filter(str.isdigit, watcher.communicate()[0].split()))


class TrainingFailed(Exception):
    """It ends its workload, but not the others."""


def rows_of(pool: Executor, jobs: Sequence[Job]) -> list[Row]:
    """In the order of the jobs."""
    rows = {}
    for outcome in filter(None, pool.run(jobs)):
        if isinstance(outcome, Failure):
            raise TrainingFailed(str(outcome))
        rows[outcome.job] = outcome
    return [rows[job] for job in jobs]


def measure(
    name: str, pool: Executor, jobs: Sequence[Job], gpus: Sequence[str]
) -> tuple[float, list[Row]]:
    """Trainings an hour, and their rows. An untimed one starts the workers and the libraries."""
    with closing(pool):
        rows_of(pool, [WARM_UP])
        with utilisation(gpus) as busy:
            start = time.perf_counter()
            rows = rows_of(pool, jobs)
            elapsed = time.perf_counter() - start
    print(
        f"{name:8} {len(rows)} trainings in {elapsed:.0f} s: {3600 * len(rows) / elapsed:,.0f} an "
        f"hour. Their own seconds are {sum(row.seconds for row in rows) / elapsed:.0%} of that."
        + (f" A kernel ran for {mean(busy):.0f}%." if busy else "")
    )
    return 3600 * len(rows) / elapsed, rows


def paper_jobs(networks: int, size: int) -> list[Job]:
    replicates = [Replicate.of_split(*divmod(number, FOLDS)) for number in range(size)]
    archs = get_space("full").sample_many(networks, shaped=True)
    return [Job(arch, replicate) for replicate in replicates for arch in archs]


def joint_jobs(networks: int, size: int) -> list[Job]:
    space, generator = get_space("joint"), random.Random(0)
    chosen = space.networks.sample_many(networks)
    stacks = [generator.sample(space.crossed(network), size) for network in chosen]
    return [
        Job(arch, Replicate.of_split(0, 0)) for row in zip(*stacks, strict=True) for arch in row
    ]


@dataclass(frozen=True)
class Workload:
    space: str
    profile: str
    stack: int
    target: float
    jobs: Callable[[int, int], list[Job]]  # The first jobs hold each network once.


WORKLOADS = {
    "paper": Workload("full", "paper", FOLDS, 3, paper_jobs),
    "joint": Workload("joint", "small-48", 45, 10, joint_jobs),
}


def compare_speed(maker: RowMaker, workload: Workload, networks: int) -> list[Row]:
    """Returns the stacked rows."""
    jobs = workload.jobs(networks, workload.stack)
    gpus = visible_gpus() if maker.device == "cuda" else []
    stacked, rows = measure("stacked", open_pool(maker, 1, workload.stack), jobs, gpus)
    plain = TrainingPool(maker, maker.rows, 1, 1, count_cores(), gpus)
    eager, plain_rows = measure("eager", plain, jobs[:networks], gpus)
    for name, own in ("stacked", rows[:networks]), ("eager", plain_rows):
        print(f"{name:8} Dice", *(f"{row.dice:6.3f}" for row in own), end="; ")
        print("seconds", *(f"{row.seconds:6.1f}" for row in own))
    print(f"ratio    {stacked / eager:.2f} (the target on a GPU is {workload.target:g})")
    return rows


def compare_scores(native: RowMaker, rows: Sequence[Row]) -> None:
    """Another engine should move a score no further than another seed does."""
    jobs = [row.job for row in rows]
    reseeded = [Job(arch, Replicate.of_split(*own[:2], seed=OTHER_SEED)) for arch, own in jobs]
    with closing(open_pool(native, count_cores())) as pool:
        dice = np.array([row.dice for row in rows_of(pool, [*jobs, *reseeded])])
    same_seed, other_seed = dice.reshape(2, -1)
    print(f"Dice of {len(rows)} trainings, minus the native engine's:")
    for name, scores in ("stacked", [row.dice for row in rows]), ("new seed", other_seed):
        gaps = scores - same_seed
        print(
            f"{name:8} mean {gaps.mean():+.4f}, root mean square {np.sqrt(np.mean(gaps**2)):.4f}, "
            f"median size {np.median(abs(gaps)):.4f}"
        )


def run(name: str, data: Path, given: argparse.Namespace) -> None:
    workload = replace(WORKLOADS[name], stack=given.stack or WORKLOADS[name].stack)
    choices = Choices(workload.space, given.profile or workload.profile)
    print(f"\n{name}: the profile {choices.profile}, in stacks of {workload.stack}", flush=True)
    maker = row_maker_for(None, data, choices, engine="torch", device=given.device)
    rows = compare_speed(maker, workload, given.archs)
    if name == "joint":
        compare_scores(row_maker_for(None, data, choices, engine="native"), rows[:COMPARED])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tests", action="store_true", help="run the GPU tests first")
    parser.add_argument("--workload", choices=WORKLOADS, help="by default both")
    parser.add_argument("--data", type=Path, help="a folder of scans; by default a phantom")
    parser.add_argument("--profile", help="in place of the workload's")
    parser.add_argument("--device", default="cuda", choices=("cuda", "cpu"))
    parser.add_argument("--stack", type=int, help="by default 5 for paper, and 45 for joint")
    parser.add_argument("--archs", type=int, default=6, help="the number of networks")
    given, failed = parser.parse_args(), []
    if given.device == "cuda" and not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU. Install its CUDA build.")
    processor = torch.cuda.get_device_name() if given.device == "cuda" else "No GPU"
    print(f"{processor}, {count_cores()} cores, PyTorch {torch.__version__}", flush=True)
    command = [sys.executable, "-P", "-m", "pytest", "-q", "-k", given.device, *TESTS]
    if given.tests and subprocess.call(command, cwd=Path(__file__).parents[1]):
        failed.append("the tests")
    with TemporaryDirectory() as folder:
        data = given.data or write_phantom(folder, cases=100)
        for name in [given.workload] if given.workload else WORKLOADS:
            try:
                run(name, data, given)
            except TrainingFailed as error:
                print(error, flush=True)
                failed.append(f"the workload {name}")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
