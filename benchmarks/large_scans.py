"""The time of a dry run on five large CT scans against reading them, and the memory of a check.

python benchmarks/large_scans.py FOLDER

The synthetic scans, 0.5 GB in all, are written to FOLDER unless they are there.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from resource import struct_rusage
from tempfile import TemporaryDirectory

import nibabel
import numpy as np

CASES, SHAPE = 5, (512, 512, 300)
READ = "import sys, nibabel\nfor path in sys.argv[1:]: nibabel.load(path).dataobj[...]"
COMMAND = "from nasnoise_bench.cli.app import main; main()"


def write_scans(folder: Path) -> None:
    x, y = np.indices(SHAPE[:2])
    body = np.where(np.hypot(x - 256, 1.3 * (y - 256)) < 210, 40, -1000)
    for case in range(CASES):
        random = np.random.default_rng(case)
        image, mask = np.empty(SHAPE, np.int16, "F"), np.empty(SHAPE, np.uint8, "F")
        for z in range(SHAPE[2]):
            mask[..., z] = np.hypot(np.hypot(x - 200 - 9 * case, y - 250), 2 * z - 300) < 90
            image[..., z] = body + 70 * mask[..., z] + random.normal(0, 15, SHAPE[:2])
        for part, voxels in (("imagesTr", image), ("labelsTr", mask)):
            (folder / part).mkdir(parents=True, exist_ok=True)
            scan = nibabel.Nifti1Image(voxels, np.diag([0.8, 0.8, 1.5, 1]))
            nibabel.save(scan, folder / part / f"ct{case}.nii.gz")


def usage(code: str, *arguments: object) -> struct_rusage:
    """Of a process of its own, with an empty cache."""
    with TemporaryDirectory() as cache:
        command = [sys.executable, "-P", "-c", code, *map(str, arguments)]
        environment = os.environ | {"NASNOISE_CACHE": cache}
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed.")
    return used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not folder.exists():
        write_scans(folder)
    dry_run = "generate", folder / "table", "--data", folder, "--sample", 40, "--dry-run"
    reading, trying = (
        used.ru_utime + used.ru_stime
        for used in (usage(READ, *folder.glob("*Tr/*.gz")), usage(COMMAND, *dry_run))
    )
    print(f"nibabel reads them in {reading:.1f} s; a dry run takes {trying / reading:.2f}× that")
    peak = usage(COMMAND, "data", "check", folder).ru_maxrss * 1024
    print(f"data check peaks at {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
