"""nasnoise generate"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from nasnoise_bench.cli.cluster import (
    Slurm,
    SlurmOption,
    cluster_options,
    print_submitted,
    stopping_cleanly,
)
from nasnoise_bench.cli.output import JsonFlag, notice, print_json, progress_bar
from nasnoise_bench.cli.scan_options import Labels, Subjects
from nasnoise_bench.errors import InputError, require_extra
from nasnoise_bench.wording import duration, printable

if TYPE_CHECKING:
    from nasnoise_bench.generate.planning.plan import Plan
    from nasnoise_bench.generate.running.row_maker import RowMaker
    from nasnoise_bench.store import Table

Text = str | None


def register(app: typer.Typer) -> None:
    # The extra arguments are the further values of --arch A B C.
    app.command("generate", context_settings={"allow_extra_args": True})(generate)


def generate(
    context: typer.Context,
    table: Annotated[str, Argument(help="A new or existing folder, or a shipped name.")],
    data: Annotated[Path | None, Option(help="The folder of scans.  [required]")] = None,
    sample: Annotated[int | None, Option(help="Train this many random networks.")] = None,
    arch: Annotated[
        list[str] | None, Option(help="Train these networks or configurations.")
    ] = None,
    baseline: Annotated[
        list[str] | None, Option(help="Train this baseline: a name, or NAME=FILE.py:FUNCTION.")
    ] = None,
    plan: Annotated[Text, Option(help="A plan file, or a shipped plan's name.")] = None,
    part: Annotated[list[str] | None, Option(help="Only this part of the plan.")] = None,
    shaped: Annotated[bool, Option("--shaped", help="Sample shaped networks only.")] = False,
    seed: Annotated[int | None, Option(min=0, help="The seed of --sample.  [default: 0]")] = None,
    setup: Annotated[
        Text, Option(help="1fold, cv, 3cv, independent or all.  [default: cv]")
    ] = None,
    partitions: Annotated[Text, Option(help="Such as 0-5, in place of the setup's.")] = None,
    folds: Annotated[Text, Option(help="Such as 0-4, in place of the setup's.")] = None,
    seeds: Annotated[Text, Option(help="Training seeds to cross with the folds.")] = None,
    space: Annotated[Text, Option(help="core, full or joint.  [default: core]")] = None,
    grid: Annotated[
        list[str] | None,
        Option(
            help="KEY=VALUE,VALUE...: vary this number of the profile's schedule or augmentation. "
            "Each network is trained with every combination. Repeat it for several keys."
        ),
    ] = None,
    profile: Annotated[Text, Option(help="A name or a TOML file.  [default: small]")] = None,
    cases: Annotated[int | None, Option(help="The first N subjects, one case each.")] = None,
    test_cases: Annotated[int | None, Option(help="Hold out N subjects for testing.")] = None,
    subjects: Subjects = None,
    labels: Labels = None,
    other_copy: Annotated[
        bool, Option("--other-copy", help="Accept scans with the table's masks and other images.")
    ] = False,
    as_before: Annotated[
        bool, Option("--as-before", help="Extend an earlier table whose scans fail today's checks.")
    ] = False,
    engine: Annotated[str, Option(help="auto, native or torch.")] = "auto",
    device: Annotated[str, Option(help="cpu or cuda.")] = "cpu",
    workers: Annotated[int | None, Option(help="Processes.  [default: one a core or GPU]")] = None,
    stack: Annotated[
        int | None, Option(help="Replicates that PyTorch trains at once.  [default: 5 on a GPU]")
    ] = None,
    slurm: Slurm = False,
    slurm_jobs: Annotated[int | None, Option(help="Its size.  [default: 4 hours a job]")] = None,
    slurm_option: SlurmOption = None,
    shard: Annotated[Text, Option(help="I/N: do the I-th of N equal shares.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate the cost.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Train networks into a table. Run it again to resume.

    An existing table supplies its own space, grid, profile and cases. With --plan, the options
    --part, --setup, --partitions and --folds narrow the plan.

    Example: nasnoise generate my-table --data scans --cases 30 --sample 40 --setup cv
    """
    from nasnoise_bench.generate.cohort import (
        ask_for_scans,
        check_plan_has_grid,
        find_table,
        row_maker_for,
        space_of,
    )
    from nasnoise_bench.generate.fold_checks import check_foreground
    from nasnoise_bench.generate.planning import request
    from nasnoise_bench.generate.planning.choices import Choices
    from nasnoise_bench.generate.planning.plan import parse_shard
    from nasnoise_bench.generate.planning.plan_file import read_plan
    from nasnoise_bench.generate.running.pool import count_workers
    from nasnoise_bench.generate.running.stacks import stack_size
    from nasnoise_bench.store import create_table
    from nasnoise_bench.store.known_scans import remember_scans
    from nasnoise_bench.store.table import check_new_sample

    if context.args and not arch:
        raise InputError(f"{context.args[0]!r} belongs to no option. See nasnoise generate --help.")
    if (sample is not None) + bool(arch) + bool(baseline) + (plan is not None) != 1:
        raise InputError("Say what to train, with one of --sample, --arch, --baseline or --plan.")
    if sample is None and (shaped or seed is not None):
        raise InputError("--seed and --shaped steer --sample. For training seeds, use --seeds.")
    if (plan is None and part) or (plan is not None and seeds is not None):
        raise InputError("--part needs --plan, and a plan sets its own --seeds. Drop the option.")
    cluster = cluster_options(slurm, slurm_jobs, slurm_option, dry_run)
    existing = find_table(table)
    workers = count_workers(1 if slurm and workers is None else workers, device)
    choices = Choices(
        space,
        profile,
        cases,
        test_cases,
        subjects,
        labels=labels,
        grid=request.parse_grid(grid or ()),
    )
    wanted = request.Replicates(setup, partitions, folds, seeds)
    if plan is not None:
        planned, work = read_plan(plan)
        choices = request.combine(planned, choices)
        work = request.narrow(work.with_parts(part) if part else work, wanted)
        check_plan_has_grid(existing, planned, work)
        for planned_part in work.parts:
            check_new_sample(planned_part.sample, existing)
    elif sample is not None:
        work = request.sampled(space_of(existing, choices), sample, seed or 0, shaped, wanted)
    elif baseline:
        work = request.of_baselines(baseline, wanted)
    else:
        work = request.listed(space_of(existing, choices), [*(arch or ()), *context.args], wanted)
    if data is None:
        raise InputError(f"--data is missing. {ask_for_scans(existing, choices)}")
    if shard is not None:
        work = replace(work, shard=parse_shard(shard))
    if work.baselines and engine.startswith("native"):
        raise InputError("Baselines train on PyTorch. Drop --engine, or use --engine torch.")
    if engine == "auto" and all(each.baselines for each in work.parts):
        engine = "torch"
    for each in work.baselines:
        each.factory()
    # A login node seldom has a GPU, so there the scans are checked and the cost timed on the CPU.
    remote_gpu = slurm and device == "cuda" and engine in ("auto", "torch", "torch-cuda")
    if remote_gpu:
        _check_cuda_build()

    with stopping_cleanly(), _scratch_cache(dry_run):
        with progress_bar("Preparing scans") as progress:
            maker = row_maker_for(
                existing,
                data,
                choices,
                engine="auto" if remote_gpu else engine,
                device="cpu" if remote_gpu else device,
                progress=progress,
                notify=notice,
                other_copy=other_copy,
                as_before=as_before,
                timing_only=dry_run,
            )
        check_foreground(maker.info, work.replicates())
        maker = replace(maker, baselines=work.baselines)
        stack = stack_size(stack, "torch-cuda" if remote_gpu else maker.engine)
        work = replace(work, stack=stack)
        if dry_run:
            _estimate(existing, work, maker, workers, as_json)
            return
        remember_scans(maker.info, data)
        target = existing or create_table(table, maker.info)
        if cluster is None:
            _run(target, work, maker, workers, stack, as_json)
            return
        from nasnoise_bench.generate.running.slurm import submit

        sent = submit(
            target, work, maker, cluster, device=device, workers=workers, stack=stack, notify=notice
        )
    print_submitted(sent, "trainings", target.write_folder, as_json)


def _check_cuda_build() -> None:
    """Warn now if PyTorch lacks CUDA: the nodes use this environment, and jobs may wait long."""
    require_extra("torch", "torch")
    import torch

    if not torch.backends.cuda.is_built():
        notice("This PyTorch has no CUDA. Install its CUDA build before the jobs start.")


def _run(
    table: "Table", plan: "Plan", maker: "RowMaker", workers: int, stack: int, as_json: bool
) -> None:
    from nasnoise_bench.generate.running import run
    from nasnoise_bench.generate.running.stacks import open_pool

    with progress_bar(f"Training on {maker.engine}") as progress:
        done = run.generate(
            table, plan, open_pool(maker, workers, stack, notice), progress=progress, notify=notice
        )
    counts = {"trained": done.trained, "skipped": done.skipped, "failed": len(done.failures)}
    if as_json:
        failures = [
            {"arch": failure.job.arch, **failure.job.replicate._asdict(), "cause": failure.cause}
            for failure in done.failures
        ]
        where = {"path": str(table.write_folder), "engine": maker.engine}
        print_json(counts | where | {"failures": failures})
    else:
        counted = ", ".join(f"{n:,} {what}" for what, n in counts.items())
        print(printable(f"{table.write_folder}: {counted}"))
    if done.failures:
        notice("The same command tries the failed trainings again.")
        raise typer.Exit(1)


def _estimate(
    table: "Table | None", plan: "Plan", maker: "RowMaker", workers: int, as_json: bool
) -> None:
    from nasnoise_bench.generate.running.cost import estimate
    from nasnoise_bench.generate.running.run import unfinished

    planned = plan.jobs()
    cost = estimate(maker, unfinished(table, planned))
    skipped = len(planned) - cost.trainings
    workers = max(1, min(workers, cost.trainings))
    if as_json:
        counts = {"trained": 0, "skipped": skipped, "failed": 0}
        print_json(counts | {"engine": maker.engine, "workers": workers, "estimate": asdict(cost)})
    else:
        print(
            f"{cost.trainings:,} trainings to do on {maker.engine}; {skipped:,} are stored.\n"
            f"About {duration(cost.seconds)} of work: {duration(cost.seconds / workers)} with "
            f"--workers {workers}.\nThat includes {cost.streams:,} batch streams, which take "
            f"{duration(cost.stream_seconds)} of one core. Nothing was written."
        )


@contextmanager
def _scratch_cache(wanted: bool) -> Iterator[None]:
    """A dry run leaves nothing behind, not even in the cache."""
    if not wanted:
        yield
        return
    before = os.environ.get("NASNOISE_CACHE", "")
    with TemporaryDirectory() as folder:
        os.environ["NASNOISE_CACHE"] = folder
        try:
            yield
        finally:
            os.environ["NASNOISE_CACHE"] = before
