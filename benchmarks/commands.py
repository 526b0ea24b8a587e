"""Every command and Python entry point that reads a table, against the same on `hippocampus-core`.

python benchmarks/commands.py TABLE [--only WORD]
python benchmarks/commands.py --made-up joint    # a whole `joint` table
python benchmarks/commands.py --made-up searched    # a `full` table that searches have filled

Each runs in a new process. Times are processor times.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from ranks import OURS, cost

import nasnoise_bench as nb
from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table

REFERENCE = "hippocampus-core"
OPEN = "import sys, nasnoise_bench as nb; bench = nb.load(sys.argv[1]); "
CALLS = {
    "best": "bench.best()",
    "pareto_front": "bench.pareto_front()",
    "to_pandas": "bench.to_pandas()",
    "content_hash": "bench.content_hash()",
    "query_many": "bench.query_many(bench.standard.archs)",
    "evaluator.train": "bench.evaluator('3cv').train(bench.best().arch, epochs=10)",
    "load_results": "from nasnoise_bench.formats import load_results; load_results(sys.argv[1])",
}
# Networks with 1, 5, 15 and 30 trainings, about as the published experiment leaves them.
SEARCHED = {1: 54_000, 5: 12_600, 15: 3_600, 30: 500}


def make_up(kind: str, folder: Path) -> None:
    if kind == "joint":
        write_synthetic_table(folder, get_space("joint").architectures, space="joint")
        return
    counts = np.repeat(list(SEARCHED), list(SEARCHED.values()))
    archs, random = get_space("full").sample_many(len(counts)), np.random.default_rng(0)
    scores = random.normal(0.7, 0.03, (len(counts), 1)) + random.normal(0, 0.03, (len(counts), 30))
    places = (np.arange(30) - 5 * random.integers(6, size=(len(counts), 1))) % 30
    write_synthetic_table(
        folder, archs, np.where(places < counts[:, None], scores, np.nan), space="full"
    )


def jobs(table: str, out: Path) -> dict[str, tuple]:
    first, second = nb.load(table).to_pandas()["arch"].value_counts().index[:2]
    commands = {
        "tables show": (),
        "tables verify": (),
        "tables merge": ("-o", out / "merged"),
        "query": (first,),
        "search": ("--algorithm", "tpe", "-o", out / "search"),
        "noise ranks": (),
        "noise variance": (),
        "noise compare": (first, second),
        "noise plan": ("--gap", "0.01"),
        "report": ("-o", out / "report.html"),
        "export": ("-o", out / "rows.csv"),
        "study": ("-o", out / "study", "--runs", "6"),
    }
    found = {name: (OURS, *name.split(), table, *rest) for name, rest in commands.items()}
    for kind, name in ("parquet", "rows.parquet"), ("syne-tune", "blackbox"), ("croissant", "data"):
        found[f"export {kind}"] = OURS, "export", table, "--format", kind, "-o", out / name
    found["surrogate fit"] = OURS, "surrogate", "fit", out / "merged"  # so it needs "tables merge"
    board = "--task", table, "--searcher", "tpe", "--searcher", "random", "-o", out / "board"
    found["leaderboard"] = OURS, "leaderboard", *board
    return found | {name: (OPEN + call, table) for name, call in CALLS.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?")
    parser.add_argument("--made-up", choices=("joint", "searched"))
    parser.add_argument("--only", action="append", help="the jobs whose name has this word")
    given = parser.parse_args()
    # Tables are opened elsewhere, since a child process inherits this one's peak memory.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as elsewhere:
        if given.made_up:
            given.table = f"{folder}/{given.made_up}"
            elsewhere.submit(make_up, given.made_up, Path(given.table)).result()
        places = [Path(tempfile.mkdtemp(dir=folder)) for _ in range(2)]
        ours, reference = elsewhere.map(jobs, (given.table, REFERENCE), places)
        for name, job in ours.items():
            if given.only and not any(word in name for word in given.only):
                continue
            try:
                (seconds, peak), (usual, usual_peak) = cost(*job), cost(*reference[name])
            except SystemExit:
                print(f"{name}: failed or refused", flush=True)
                continue
            print(
                f"{name}: {seconds:.1f} s ({seconds / usual:.1f}×), "
                f"{peak:.0f} MiB ({peak / usual_peak:.1f}×)",
                flush=True,
            )


if __name__ == "__main__":
    main()
