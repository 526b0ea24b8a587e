"""The trainings that a table lacks, as a Slurm job array."""

import hashlib
import json
import math
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import which

import numpy as np
import submitit
from submitit.core.utils import FailedJobError, FailedSubmissionError
from submitit.helpers import Checkpointable, clean_env

from nasnoise_bench.errors import InputError, Notify, warn
from nasnoise_bench.generate.planning.order import in_stacks
from nasnoise_bench.generate.planning.plan import Plan
from nasnoise_bench.generate.running import run
from nasnoise_bench.generate.running.cost import Cost, estimate
from nasnoise_bench.generate.running.row_maker import RowMaker
from nasnoise_bench.generate.running.slurm_options import (
    MAX_JOBS,
    SlurmOptions,
    submitting_environment,
)
from nasnoise_bench.generate.running.stacks import open_pool
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.store import Job, Table
from nasnoise_bench.store.locations import user_store
from nasnoise_bench.training.train import resolve_engine

# A guess at a GPU against one core, since the machine that submits seldom has a GPU to time.
GPU_SPEEDUP = 50
_JOB_MINUTES, _START_MINUTES, _LONGEST_MINUTES = 240, 15, 1440
_FIRST_WAIT_SECONDS = 120
_MOST_FEEDERS = 7  # A node with 8 cores for each GPU would refuse more.
_WARNING_SECONDS = 30  # Slurm may send the signal up to a minute earlier than that.
_PASS_ON_CORES = "export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK"  # Slurm 22.05's srun needs it.


@dataclass(frozen=True)
class Share(Checkpointable):
    """One job of the array. The table is its checkpoint: a requeued job does what is missing."""

    table: Table
    maker: RowMaker
    jobs: tuple[Job, ...]
    workers: int
    stack: int

    def __call__(self) -> int:
        # A node that lacks the GPU or the instruction set says so once, and not for each training.
        maker = self.maker
        resolve_engine(maker.engine, maker.device, maker.profile_for(self.jobs[0].arch).schedule)
        jobs = run.unfinished(self.table, self.jobs)
        _log(f"{len(jobs):,} of this job's {len(self.jobs):,} trainings are to do.")
        cores = int(os.environ.get("SLURM_CPUS_PER_TASK", 0))  # Not every cluster enforces them.
        with closing(open_pool(self.maker, self.workers, self.stack, _log, cores)) as pool:
            failures = run.train_into(self.table, jobs, pool, None, _log)
        if failures:
            raise RuntimeError(f"{len(failures)} trainings failed. Submit the same command again.")
        return len(jobs)


def _log(text: str) -> None:
    print(text, file=sys.stderr)


@dataclass(frozen=True)
class Submitted:
    submitted: int  # This field and the next two count trainings or searches.
    skipped: int
    queued: int  # already in the queue from an earlier command
    jobs: tuple[str, ...]
    minutes: int | None
    job_name: str
    logs: str


def check_cluster() -> None:
    if missing := [command for command in ("sbatch", "srun", "squeue") if not which(command)]:
        raise InputError(f"There is no {missing[0]} here. Run --slurm on a cluster's login node.")
    # Slurm and submitit read % and \ in a log's path as patterns, whatever the quoting.
    home = str(user_store().parent.absolute())
    if not home.isprintable() or set(home) & set("%\\"):
        raise InputError(
            f"Slurm cannot write logs under {home!r}. Set NASNOISE_HOME to a folder that the nodes "
            "share, without %, \\ or control characters."
        )


def submit(
    table: Table,
    plan: Plan,
    maker: RowMaker,
    options: SlurmOptions,
    *,
    device: str = "cpu",
    workers: int = 1,
    stack: int = 1,
    notify: Notify = warn,
) -> Submitted:
    """`maker` is for this machine's CPU, where the cost is timed. The jobs train on `device`."""
    array = JobArray(table)
    # The queue is read before the table, or a job that ends in between would be missed in both.
    taken = {Job(arch, Replicate(*replicate)) for arch, replicate in array.queued()}
    planned, missing = run.begin(table, plan, notify)
    jobs = [job for job in missing if job not in taken]
    nothing = array.report(planned - len(missing), len(missing) - len(jobs))
    if not jobs:
        return nothing
    stacks = in_stacks(jobs, stack)
    cost = estimate(maker, jobs, GPU_SPEEDUP if device == "cuda" else 1)
    feeders = count_feeders(cost, stack) if device == "cuda" else 0
    work = (cost.seconds - cost.stream_seconds * (1 - 1 / max(feeders, 1))) / 60
    count, minutes, requeues = size_array(work, len(stacks), workers, options)
    # Each job gets neighbouring stacks, since they share their batches.
    parts = np.array_split(np.arange(len(stacks)), count)
    shares = [tuple(job for number in part for job in stacks[number]) for part in parts]
    if device == "cuda":
        maker = replace(maker, engine="torch-cuda", device=device)
    tasks = [Share(table, maker, share, workers, stack) for share in shares]
    resources = options.resources(workers, device, 1 + feeders)
    ids = array.send(tasks, shares, minutes, requeues, resources)
    return replace(nothing, submitted=len(jobs), jobs=ids, minutes=minutes)


def count_feeders(cost: Cost, stack: int) -> int:
    """How many cores make one GPU's streams. They must keep up with it, and start it soon."""
    in_step = cost.stream_seconds / (cost.seconds - cost.stream_seconds)
    at_first = cost.stream_seconds / cost.streams * min(stack, cost.streams) / _FIRST_WAIT_SECONDS
    return min(math.ceil(max(in_step, at_first, 1)), _MOST_FEEDERS)


def size_array(work: float, stacks: int, workers: int, options: SlurmOptions) -> tuple[int, ...]:
    """The number of jobs, their time limit and their requeues, for `work` minutes on one worker."""
    wanted = options.jobs or math.ceil(work / workers / _JOB_MINUTES)
    count = max(1, min(wanted, MAX_JOBS, math.ceil(stacks / workers)))
    needed = 2 * work / stacks * math.ceil(stacks / count / workers)
    minutes = options.minutes or min(math.ceil(needed) + _START_MINUTES, _LONGEST_MINUTES)
    if minutes < work / stacks:
        raise InputError(
            f"A training takes about {work / stacks:,.0f} minutes, and starts over when its job is "
            f"requeued after {minutes:,}. Allow more, with --slurm-option time=MINUTES."
        )
    return count, minutes, 5 + math.ceil(2 * needed / minutes)


class JobArray:
    """The jobs of one kind that work on one table."""

    def __init__(self, table: Table, *kind: str) -> None:
        digest = hashlib.sha256(os.fsencode(table.write_folder)).hexdigest()[:12]
        self._name = "-".join(("nasnoise", *kind, digest))
        # submitit keeps pickles with the logs, so they stay out of the table, which users share.
        self._logs = (user_store().parent / "slurm" / self._name).absolute()

    def report(self, skipped: int, queued: int) -> Submitted:
        return Submitted(0, skipped, queued, (), None, self._name, str(self._logs))

    def send(
        self,
        tasks: Sequence[Callable],
        shares: Sequence[Sequence[tuple]],
        minutes: int,
        requeues: int,
        resources: Mapping[str, int | str | bool],
    ) -> tuple[str, ...]:
        """Submit a job for each task. Each share lists a task's work, for `queued` to return."""
        executor = submitit.SlurmExecutor(self._logs, max_num_timeout=requeues)
        executor.update_parameters(
            job_name=self._name,
            time=minutes,
            signal_delay_s=_WARNING_SECONDS,
            array_parallelism=MAX_JOBS,
            wckey=None,
            setup=[_PASS_ON_CORES] if "cpus_per_task" in resources else None,
            additional_parameters={"requeue": True, **resources},
        )
        settings = submitting_environment(os.environ, resources)
        try:
            with clean_env():  # Or the jobs would inherit the allocation that submits them.
                os.environ.update(settings)
                ids = tuple(job.job_id for job in executor.submit_array(tasks))
        except (FailedSubmissionError, FailedJobError) as error:
            raise InputError(
                f"Slurm refused the jobs: {error}\nMend --slurm-option. If the cluster limits a "
                "job's time or their number, give --slurm-option time=MINUTES or --slurm-jobs."
            ) from None
        for job_id, share in zip(ids, shares, strict=True):
            self._list_of(job_id).write_text(json.dumps(share), "utf-8")
        return ids

    def queued(self) -> list[list]:
        """The work of the jobs that wait or run."""
        chosen = [
            f"--name={self._name}",
            f"--user={os.getuid()}",
            "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED",
        ]
        command = ["squeue", *chosen, "--all", "--array", "--noheader", "--format=%i"]
        # A default such as SQUEUE_PARTITION would hide jobs, whose work would then be done twice.
        plain = {key: value for key, value in os.environ.items() if not key.startswith("SQUEUE_")}
        answer = subprocess.run(command, capture_output=True, text=True, check=False, env=plain)
        if answer.returncode:
            raise InputError(f"squeue failed: {answer.stderr.strip()}. Retry when Slurm answers.")
        lists = filter(Path.exists, map(self._list_of, answer.stdout.split()))
        return [work for path in lists for work in json.loads(path.read_bytes())]

    def _list_of(self, job_id: str) -> Path:
        return self._logs / f"{job_id}_trainings.json"
