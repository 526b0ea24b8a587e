"""`nasnoise noise ranks` from start to exit, against starting Python and reading the same CSV.

python benchmarks/ranks.py
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from nasnoise_bench.analysis import rank_correlation
from nasnoise_bench.formats import load_results

# NAS-Bench-201, a quarter of NAS-Bench-101, all of it, and hippocampus-core.
SIZES = ((15_625, 3), (105_906, 3), (423_624, 3), (2_275, 30))
OURS = "from nasnoise_bench.cli.app import main; main()"
PEER = "import sys, pandas; pandas.read_csv(sys.argv[1])"


def write_results(path: Path, configs: int, seeds: int) -> None:
    rng = np.random.default_rng(0)
    config, seed = np.indices((configs, seeds)).reshape(2, -1)
    score = rng.normal(0.8, 0.02, configs)[config] + rng.normal(0, 0.01, len(config))
    frame = pd.DataFrame({"config": config, "seed": seed, "score": score})
    frame.assign(config="net" + frame["config"].astype(str)).to_csv(path, index=False)


def cost(code: str, *arguments: str | Path) -> tuple[float, float]:
    """CPU seconds and peak MiB of a new Python process."""
    command = [sys.executable, "-c", code, *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def growth(path: Path, sizes: tuple[int, int], repeats: int) -> float:
    """Timed in this process, since the start-up varies by as much as the smaller size takes."""
    best = []
    for configs in sizes:
        write_results(path, configs, 3)
        times = []
        for _ in range(repeats):
            start = time.process_time()
            rank_correlation(load_results(path).frame)
            times.append(time.process_time() - start)
        best.append(min(times))
    return best[1] / best[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    measured = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.csv")
        for configs, seeds in SIZES:
            write_results(path, configs, seeds)
            rounds = [
                (*cost(OURS, "noise", "ranks", path), cost(PEER, path)[0]) for _ in range(repeats)
            ]
            ours, peak, peer = np.median(rounds, axis=0)
            print(
                f"{configs:,} × {seeds}: {ours:.2f} s, {ours / peer:.1f}× pandas ({peer:.2f} s), "
                f"{peak:.0f} MiB",
                flush=True,
            )
            measured.append((ours, peer, peak))
        # Last, since a child process inherits this one's peak memory.
        _, (middle, _), (large, _), _ = SIZES
        grown = growth(path, (middle, large), repeats)
    seconds, peers, memory = zip(*measured, strict=True)
    print(f"Time: {seconds[0]:.2f} s; the target is {3 * peers[0] + 1:.2f} s")
    print(f"Memory: {memory[2]:.0f} MiB; the target is 1024 MiB")
    expected = large * np.log(large) / (middle * np.log(middle))
    print(f"From {middle:,} to {large:,}: {grown:.1f}× the time; n log n gives {expected:.1f}×")


if __name__ == "__main__":
    main()
