"""The options that users pass on to sbatch."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from nasnoise_bench.errors import InputError

MAX_JOBS = 1000  # Slurm's default limit for an array
# They decide how many processes run, or where their output and signals go.
_RESERVED = (
    *("array", "nodes", "ntasks", "ntasks_per_node", "wrap"),
    *("output", "error", "open_mode", "signal", "job_name"),
)


@dataclass(frozen=True)
class SlurmOptions:
    jobs: int | None = None
    minutes: int | None = None
    sbatch: dict[str, str | bool] = field(default_factory=dict)


def parse_options(jobs: int | None, texts: Iterable[str]) -> SlurmOptions:
    """Each text is KEY=VALUE, or KEY for a flag."""
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"--slurm-jobs is {jobs}. Choose 1 to {MAX_JOBS:,}.")
    sbatch: dict[str, str | bool] = {}
    for text in texts:
        match = re.fullmatch(r"(?:--)?([a-z][a-z_-]+)(?:=(.+))?", text)
        if not (match and text.isprintable()):
            raise InputError(
                f"--slurm-option is {text[:60]!r}. Give a long option of sbatch on one line, such "
                "as partition=gpu."
            )
        key = match[1].replace("-", "_")
        if key in _RESERVED:
            raise InputError(f"--slurm sets sbatch's {match[1]} itself. Drop that option.")
        sbatch[key] = match[2] or True
    time = sbatch.pop("time", None)
    if time is not None and not re.fullmatch(r"[1-9][0-9]{0,6}", str(time)):
        raise InputError(f"The time limit is {time!r}. Give whole minutes, as in time=240.")
    return SlurmOptions(jobs, None if time is None else int(time), sbatch)
