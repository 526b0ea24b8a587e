"""The options that users pass on to sbatch."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from nasnoise_bench.errors import InputError

MAX_JOBS = 1000  # Slurm's default limit for an array
# Users may not set the number of processes, or where their output and signals go.
_RESERVED = (
    *("array", "nodes", "ntasks", "ntasks_per_node", "wrap"),
    *("output", "error", "open_mode", "signal", "job_name"),
)
# The options whose SBATCH_ variable has another name.
_VARIABLES = {"array": "ARRAY_INX", "mem": "MEM_PER_NODE", "time": "TIMELIMIT"}


@dataclass(frozen=True)
class SlurmOptions:
    jobs: int | None = None
    minutes: int | None = None
    sbatch: dict[str, str | bool] = field(default_factory=dict)

    def resources(self, workers: int, device: str, cores: int = 1) -> dict[str, int | str | bool]:
        """The user's options, with `cores` and a GPU for each worker unless they ask otherwise."""
        # Without a count, srun may start a task on every hardware thread, each with the same work.
        wanted = {"ntasks_per_node": 1}
        if "cpus_per_gpu" not in self.sbatch:  # sbatch refuses it together with cpus_per_task.
            wanted["cpus_per_task"] = workers * cores
        own_gpus = any(key.startswith("gpus") for key in self.sbatch) or re.search(
            r"\b(gpu|mps|shard)\b", str(self.sbatch.get("gres"))
        )
        if device == "cuda" and not own_gpus:
            wanted["gpus_per_node"] = workers
        return {**wanted, **self.sbatch}


def submitting_environment(environment: Mapping[str, str], given: Iterable[str]) -> dict[str, str]:
    """Slurm's settings, less those that would overrule the script's `given` options."""
    ours = {f"SBATCH_{_VARIABLES.get(key, key.upper())}" for key in (*given, *_RESERVED, "time")}
    return {
        name: value
        for name, value in environment.items()
        if name.startswith(("SLURM_CONF", "SBATCH_")) and name not in ours
    }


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
