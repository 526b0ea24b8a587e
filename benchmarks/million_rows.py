"""Opening large tables and answering from them, against an earlier version. Needs Linux.

python benchmarks/million_rows.py OLD/bin/python    # the Python that has that version installed

The rows are made up. Times are processor times of a new process, the least of three.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from queries import fresh_process

from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table

# Run by the earlier version, so that both can read the table.
WRITE = """
import sys
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table
folder, networks, replicates, seed = sys.argv[1], *map(int, sys.argv[2:])
archs = get_space("full").sample_many(networks, seed)
chosen = list(map(Replicate.standard, range(replicates)))
write_synthetic_table(folder, archs, replicates=chosen, space="full")
"""
QUERY = "import nasnoise_bench as nb; bench = nb.load({!r}); bench.query({!r}, '1fold')\n"
TRAIN = QUERY + "bench.evaluator('1fold').train(bench.space.sample())\n"


def main(baseline: str, scratch: Path) -> None:
    def write(name: str, *sizes: int) -> str:
        subprocess.run([baseline, "-c", WRITE, scratch / name, *map(str, sizes)], check=True)
        return str(scratch / name)

    arch = get_space("full").sample()
    program = TRAIN.format(write("networks", 10**6, 1, 0), arch)
    ours, old = (fresh_process(program, python) for python in (sys.executable, baseline))
    print(
        f"a million networks, first query and train: {ours[0]:.2f} s of {old[0]:.2f} "
        f"({ours[0] / old[0]:.2f}×), {ours[1]:.0f} MiB of {old[1]:.0f}"
    )
    before = fresh_process(program := QUERY.format(write("rows", 33_334, 30, 0), arch))[0]
    write("rows", 1, 1, 1)
    after = fresh_process(program)[0]
    print(f"a million rows and a shard of one: {after / before:.2f}× the {before:.2f} s without it")

    archs = get_space("joint").architectures
    joint = write_synthetic_table(scratch / "joint", archs, space="joint").folder
    pairs = (str(joint), archs[0]), ("hippocampus-core", "dV-uV")
    larger, core = (fresh_process(QUERY.format(*pair))[0] for pair in pairs)
    print(f"a whole joint table: {larger / core:.2f}× the {core:.2f} s of hippocampus-core")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", help="another Python")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args().baseline, Path(folder))
