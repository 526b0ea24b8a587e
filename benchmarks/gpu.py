"""Trainings per hour of the stacked engine, against plain eager PyTorch in the same run.

python benchmarks/gpu.py [--tests] [--profile paper] [--data DIR] [--stack 5] [--archs 3]
"""

import argparse
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from joblib import Parallel, cpu_count, delayed

from nasnoise_bench.data.arrays import BatchStream, Stream
from nasnoise_bench.data.phantom import write_phantom
from nasnoise_bench.generate.cohort import Choices, row_maker_for
from nasnoise_bench.generate.row_maker import RowMaker
from nasnoise_bench.replicates import FOLDS, Replicate
from nasnoise_bench.space import get_space
from nasnoise_bench.training.cuda import has_mixed_precision
from nasnoise_bench.training.stack import DeviceStream, Member, train_stack
from nasnoise_bench.training.train import train

TARGET = 3.0
TESTS = ("tests/training/test_stack.py", "tests/generate/test_stacks.py")


def finished(stream: Stream, steps: int) -> BatchStream:
    """Augmented on all cores, since one would take minutes."""
    runs = np.array_split(np.arange(steps), min(cpu_count(), steps))
    parts = Parallel(len(runs))(delayed(stream.batches)(range(r[0], r[-1] + 1)) for r in runs)
    images, labels = map(np.concatenate, zip(*parts, strict=True))
    return BatchStream(images, labels, "")


def compare(maker: RowMaker, archs: tuple[str, ...], size: int) -> None:
    """Both get finished batches, and one training that is not timed, to start the libraries."""
    schedule, device = maker.profile.schedule, maker.device
    members = []
    for replicate in (Replicate.of_cell(*divmod(number, FOLDS)) for number in range(size)):
        stream, scored = maker.inputs(replicate)
        made = finished(stream, schedule.epochs * schedule.steps_per_epoch)
        members.append(Member(DeviceStream(made, device, True), scored, replicate.init_seed))

    def eager(arch: str, some: list[Member]) -> list[float]:
        alone = partial(train, arch, schedule, engine="torch", device=device)
        return [alone(m.stream.stream, *m.scored, init_seed=m.init_seed).dice for m in some]

    def stacked(arch: str, some: list[Member]) -> list[float]:
        results = train_stack(arch, schedule, some, device, has_mixed_precision(device))
        return [result.dice for result in results]

    rates = []
    for contender in (eager, stacked):
        contender("dI-uI", members[:1])
        start = time.perf_counter()
        scores = [dice for arch in archs for dice in contender(arch, members)]
        rates.append(3600 * len(scores) / (time.perf_counter() - start))
        mean = sum(scores) / len(scores)
        print(f"{contender.__name__:8} {rates[-1]:10,.0f} trainings an hour, mean Dice {mean:.4f}")
    print(f"ratio    {rates[1] / rates[0]:10.2f} (the target on a GPU is {TARGET:g})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", action="store_true", help="run the GPU tests first")
    parser.add_argument("--data", help="a folder of scans; by default a phantom")
    parser.add_argument("--profile", default="paper")
    parser.add_argument("--device", default="cuda", choices=("cuda", "cpu"))
    parser.add_argument("--stack", type=int, default=5)
    parser.add_argument("--archs", type=int, default=3)
    given = parser.parse_args()
    if given.device == "cuda" and not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU. Install its CUDA build.")
    if given.tests:
        command = [sys.executable, "-P", "-m", "pytest", "-q", *TESTS]
        if failed := subprocess.call(command, cwd=Path(__file__).parents[1]):
            sys.exit(failed)
    with TemporaryDirectory() as folder:
        data = given.data or write_phantom(folder, cases=100)
        choices = Choices("full", given.profile)
        maker = row_maker_for(None, data, choices, engine="torch", device=given.device)
        print(torch.cuda.get_device_name() if given.device == "cuda" else "CPU", torch.__version__)
        compare(maker, get_space("full").sample_many(given.archs, shaped=True), given.stack)


if __name__ == "__main__":
    main()
