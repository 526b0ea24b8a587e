"""The speed of queries, trainings and of opening a table, as ratios to pandas in the same run.

Run: python benchmarks/queries.py [TABLE]

Without TABLE, a made-up one of the size of `hippocampus-core` is used. Times are processor times.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import nasnoise_bench as nb
from nasnoise_bench.benchmark import Benchmark
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.space import genotype_of, get_space
from nasnoise_bench.store.standard import is_standard
from nasnoise_bench.store.synthetic import write_synthetic_table

BATCH = 500_000
# A child inherits its parent's peak in getrusage, but not in /proc (Linux only).
REPORT = """
import re, time
print(time.process_time(), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def best_time(function: Callable[..., object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def against_loc(bench: Benchmark, frame: pd.DataFrame, archs: list[str]) -> None:
    standard = frame[is_standard(frame)]
    dice = standard.groupby(["arch", "partition", "fold"])["dice"].first()
    for setup, look_up in (
        ("1fold", lambda arch: dice.loc[arch, 0, 0]),
        ("cv", lambda arch: dice.loc[arch, 0].mean()),
    ):
        assert np.isclose(look_up(archs[0]), bench.query(archs[0], setup).score)
        ours = best_time(lambda setup=setup: [bench.query(arch, setup) for arch in archs])
        theirs = best_time(lambda look_up=look_up: [look_up(arch) for arch in archs])
        print(
            f"query, {setup}: {ours / len(archs) * 1e6:.2f} µs; pandas .loc "
            f"{theirs / len(archs) * 1e6:.0f} µs; {theirs / ours:.0f}×"
        )


def by_variables(bench: Benchmark, frame: pd.DataFrame, archs: list[str]) -> None:
    configs = [dict(bench.query(arch).config or {}) for arch in archs]
    first = frame[is_standard(frame) & (frame["init_seed"] == 0)].set_index("arch")["dice"]
    dice = pd.DataFrame(configs).assign(dice=first[archs].to_numpy())
    indexed = dice.set_index(list(configs[0]))["dice"].sort_index()
    ours = best_time(lambda: [bench.query(config, "1fold") for config in configs])
    theirs = best_time(lambda: [indexed.loc[tuple(config.values())] for config in configs])
    print(f"query, by variables: {ours / len(archs) * 1e6:.1f} µs; .loc {theirs / ours:.1f}×")


def trainings(bench: Benchmark, frame: pd.DataFrame, archs: list[str]) -> None:
    """Each training is a new one, which is paid for and logged."""
    standard = frame[is_standard(frame)]
    long = standard.set_index(["arch", "init_seed"])["dice"].sort_index()
    archs = [arch for arch in archs if not np.isnan(bench.query_many([arch], "3cv"))][:1000]
    names = [(arch, replicate) for replicate in range(5) for arch in archs]
    genotypes = [(list(bench.evaluator().sample(seed)), 0) for seed in range(len(archs))]
    peers = {
        shape: best_time(lambda dice=dice: [dice.loc[key] for key in names]) / len(names)
        for shape, dice in (("rows", long), ("a matrix", long.unstack()))
    }

    def train(jobs: list, epochs: int | None) -> None:
        def searcher(evaluator: Evaluator, seed: int) -> None:
            start = time.process_time()
            for arch, replicate in jobs:
                evaluator.train(arch, replicate, epochs)
            times.append((time.process_time() - start) / len(jobs))

        nb.replay(bench, searcher, budget=len(jobs), runs=3, replicate=0)

    for form, jobs, epochs in (
        ("by name", names, None),
        ("by variables", genotypes, None),
        ("to epoch 20", names, 20),
    ):
        times: list[float] = []
        train(jobs, epochs)
        ours = min(times)
        ratios = (
            f".loc on {shape} {t * 1e6:.0f} µs, {t / ours:.1f}×" for shape, t in peers.items()
        )
        print(f"train, {form}: {ours * 1e6:.1f} µs", *ratios, sep="; ")


def batches(bench: Benchmark, archs: list[str]) -> None:
    chosen = np.random.default_rng(0).integers(len(archs), size=BATCH)
    forms = {
        "names": [archs[index] for index in chosen],
        "genotypes": np.array([*map(genotype_of, archs)])[chosen],
    }
    for form, batch in forms.items():
        for setup in ("1fold", "cv"):
            seconds = best_time(lambda batch=batch, setup=setup: bench.query_many(batch, setup))
            print(f"query_many, {form}, {setup}: {BATCH / seconds / 1e6:.1f} million a second")


def fresh_process(program: str, python: str = sys.executable) -> np.ndarray:
    """Seconds and MiB."""
    runs = [subprocess.check_output([python, "-c", program + REPORT]) for _ in range(3)]
    seconds, kilobytes = np.array([run.split() for run in runs], float).min(axis=0)
    return np.array([seconds, kilobytes / 1024])


def first_answer(table: str | Path, arch: str) -> np.ndarray:
    return fresh_process(f"import nasnoise_bench as nb; nb.load({str(table)!r}).query({arch!r})")


def opening(table: str | Path, arch: str, size: int, scratch: Path) -> None:
    imports, ours = fresh_process("import pandas, pyarrow"), first_answer(table, arch)
    print(
        f"import, open and first answer: {ours[0]:.2f} s, {ours[1]:.0f} MiB; importing pandas and "
        f"pyarrow {imports[0]:.2f} s; {ours[0] / imports[0]:.2f}×"
    )
    archs = get_space("full").sample_many(10 * size // 30)
    write_synthetic_table(scratch / "larger", archs, space="full")
    growth = first_answer(scratch / "larger", archs[0]) / ours
    print(f"ten times the rows: {growth[0]:.1f}× the time, {growth[1]:.1f}× the memory")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        table = sys.argv[1] if sys.argv[1:] else scratch / "core"
        if not sys.argv[1:]:
            write_synthetic_table(table, get_space("core").architectures)
        bench = nb.load(table)
        frame = bench.to_pandas()
        archs = frame["arch"].unique().tolist()
        archs = [archs[index] for index in np.flatnonzero(~np.isnan(bench.query_many(archs)))]
        against_loc(bench, frame, archs)
        by_variables(bench, frame, archs)
        trainings(bench, frame, archs)
        batches(bench, archs)
        opening(table, archs[0], len(frame), scratch)
