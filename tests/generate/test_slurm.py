"""submitit writes its real scripts, and stand-ins for Slurm's commands take them."""

import os
import shlex
import shutil
import signal
import subprocess
import time

import pytest
from submitit.core.utils import DelayedSubmission

import nasnoise_bench as nb
from nasnoise_bench.errors import InputError
from nasnoise_bench.generate.running.cost import Cost
from nasnoise_bench.generate.running.slurm import count_feeders, size_array
from nasnoise_bench.generate.running.slurm_options import SlurmOptions, parse_options
from nasnoise_bench.study.experiment import LiveSearch, run_live

COMMANDS = {
    "sbatch": """grep -q nowhere "$1" && { echo invalid partition >&2; exit 1; }
        echo >> "$CLUSTER/count"; id=$(($(wc -l < "$CLUSTER/count")))
        env | grep ^SBATCH_ > "$CLUSTER/settings"
        cp "$1" "$CLUSTER/$id.sh"; echo Submitted batch job $id""",
    "srun": 'shift 5; exec "$@"',
    "squeue": '[ -n "$SQUEUE_PARTITION" ] || cat "$CLUSTER/queue"',
    "scontrol": 'echo "$@" > "$CLUSTER/control"',
}


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        for name, script in COMMANDS.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
        (folder / "queue").touch()

    def flags(self, array):
        lines = (self.folder / f"{array}.sh").read_text().splitlines()
        words = (shlex.split(line)[1] for line in lines if line.startswith("#SBATCH"))
        return dict(word[2:].partition("=")[::2] for word in words)

    def start(self, job):
        array, _, task = job.partition("_")
        names = {"SLURM_ARRAY_JOB_ID": array, "SLURM_ARRAY_TASK_ID": task} if task else {}
        script = (self.folder / f"{array}.sh").read_text().replace("\nsrun ", "\nexec srun ")
        environment = os.environ | names | {"SLURM_JOB_ID": array}
        return subprocess.Popen(["bash", "-c", script], env=environment, cwd=self.folder)


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CLUSTER", str(tmp_path))
    monkeypatch.setenv("NASNOISE_HOME", str(tmp_path / "it's $(touch home) here"))
    return Cluster(tmp_path)


def test_jobs_give_the_local_rows_and_only_missing_ones_are_resubmitted(
    cluster, command, nasnoise, results, finished, tmp_path
):
    table = tmp_path / 'my "table"; $(touch ran) %j'
    submit = [*command(table), "--slurm", "--slurm-jobs", 3, "--slurm-option", "comment=a; b"]
    first = nasnoise(*submit).json
    assert (first["submitted"], first["jobs"]) == (12, ["1_0", "1_1", "1_2"])
    flags = cluster.flags(1)
    assert (flags["comment"], flags["time"]) == ("a; b", str(first["minutes"]))
    assert cluster.start("1_0").wait() == 0
    (tmp_path / "queue").write_text("1_1\n")  # The third was cancelled.
    second = nasnoise(*submit, "--slurm-jobs", 1).json
    assert [second[key] for key in ("skipped", "queued", "submitted")] == [4, 4, 4]
    assert [cluster.start(job).wait() for job in ("1_1", *second["jobs"])] == [0, 0]
    assert results(table) == results(finished.folder)
    assert nasnoise(*submit).json["jobs"] == []
    assert not {"ran", "home"} & {path.name for path in tmp_path.iterdir()}
    assert not list(table.rglob("*.pkl"))


def test_a_job_that_is_warned_stores_its_rows_and_requeues_itself(
    cluster, command, nasnoise, results, tmp_path
):
    table = tmp_path / "table"
    sent = nasnoise(*command(table), "--sample", 500, "--slurm", "--slurm-jobs", 1).json
    job = cluster.start("1")
    while job.poll() is None and not list(table.glob("trainings/*")):
        time.sleep(0.05)
    job.send_signal(signal.SIGUSR2)
    assert job.wait() != 0
    assert (tmp_path / "control").read_text() == "requeue 1\n"
    assert 0 < len(results(table)) < 1000
    assert len(DelayedSubmission.load(f"{sent['logs']}/1_submitted.pkl").function.jobs) == 1000


@pytest.mark.torch
def test_gpu_jobs_are_submitted_from_a_machine_without_one(cluster, command, nasnoise, monkeypatch):
    import torch

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    sent = nasnoise(*command(cluster.folder / "table", 2), "--slurm", "--device", "cuda")
    assert "This PyTorch has no CUDA" in sent.err
    share = DelayedSubmission.load(f"{sent.json['logs']}/1_submitted.pkl").function
    assert (share.maker.engine, share.maker.device, share.stack) == ("torch-cuda", "cuda", 5)
    flags = cluster.flags(1)
    assert [flags[f"{what}-per-node"] for what in ("gpus", "ntasks")] == ["2", "1"]
    assert int(flags["cpus-per-task"]) in range(4, 17, 2)
    assert "\nexport SRUN_CPUS_PER_TASK=" in (cluster.folder / "1.sh").read_text()
    with pytest.raises(InputError, match="finds no GPU"):
        share()


@pytest.mark.parametrize(
    ("option", "added"),
    [
        ("gres=gpu:a100:2", {"cpus_per_task": 2}),
        ("gres=scratch:50G,gpu:2", {"cpus_per_task": 2}),
        ("gpus-per-task=2", {"cpus_per_task": 2}),
        ("gres=scratch:50G", {"cpus_per_task": 2, "gpus_per_node": 2}),
        ("cpus-per-gpu=4", {"gpus_per_node": 2}),
        ("cpus-per-task=8", {"gpus_per_node": 2}),
    ],
)
def test_cores_and_gpus_are_asked_for_once(option, added):
    options = parse_options(None, [option])
    assert options.resources(2, "cuda") == {"ntasks_per_node": 1, **added, **options.sbatch}


def test_the_shell_s_defaults_neither_overrule_options_nor_hide_jobs(
    cluster, command, nasnoise, monkeypatch
):
    for name in ("PARTITION", "TIMELIMIT", "JOB_NAME", "MEM_PER_NODE", "ACCOUNT"):
        monkeypatch.setenv(f"SBATCH_{name}", "1")
    monkeypatch.setenv("SQUEUE_PARTITION", "cpu")
    options = ["--slurm-option", "partition=gpu", "--slurm-option", "mem=8G"]
    submit = [*command(cluster.folder / "table"), "--slurm", *options]
    assert nasnoise(*submit).json["jobs"] == ["1"]
    assert (cluster.folder / "settings").read_text() == "SBATCH_ACCOUNT=1\n"
    (cluster.folder / "queue").write_text("1\n")
    assert nasnoise(*submit).json["queued"] == 12


@pytest.mark.parametrize(
    ("training", "each_stream", "cores"), [(9000, 1, 1), (9000, 83, 4), (20, 2, 3), (20, 83, 7)]
)
def test_a_gpu_gets_the_cores_that_its_streams_need(training, each_stream, cores):
    making = 30 * each_stream
    assert count_feeders(Cost(3000, 30, training + making, making), stack=5) == cores


def test_the_array_is_sized_from_the_cost():
    assert size_array(2400, 1000, 1, SlurmOptions())[:2] == (10, 2 * 240 + 15)
    assert size_array(2400, 1000, 5, SlurmOptions())[:2] == (2, 2 * 240 + 15)
    assert size_array(6, 3, 1, SlurmOptions(jobs=50))[:2] == (3, 2 * 2 + 15)
    _, minutes, requeues = size_array(2400, 1000, 1, SlurmOptions(jobs=1, minutes=30))
    assert minutes == 30 and minutes * requeues > 2 * 2400
    with pytest.raises(InputError, match="about 100 minutes"):
        size_array(1000, 10, 1, SlurmOptions(minutes=30))


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("comment=a\ntouch ran", "on one line"),
        ("array=0-9", "sets sbatch's array itself"),
        ("time=4:00:00", "whole minutes"),
        ("partition=nowhere", "invalid partition"),
    ],
)
def test_bad_options_are_named(cluster, command, nasnoise, option, cause):
    refused = nasnoise(*command(cluster.folder / "table"), "--slurm", "--slurm-option", option)
    assert refused.code == 2 and cause in refused.err


def test_what_is_no_cluster_is_named(cluster, command, nasnoise, monkeypatch):
    submit = [*command(cluster.folder / "table"), "--slurm"]
    monkeypatch.setenv("NASNOISE_HOME", str(cluster.folder / "100%j"))
    assert "cannot write logs" in nasnoise(*submit).err
    monkeypatch.setenv("PATH", "")
    assert "There is no sbatch" in nasnoise(*submit).err
    assert not (cluster.folder / "table").exists()


def test_a_live_study_submits_each_search_once(cluster, finished, scans, nasnoise, tmp_path):
    table = shutil.copytree(finished.folder, tmp_path / "table")
    live = "--live", "--setup", "1fold", "--budget", 4, "--runs", 1, "--data", scans
    submit = "study", table, *live, "--slurm", "--slurm-jobs", 2, "--json"
    first = nasnoise(*submit).json
    assert (first["submitted"], first["jobs"]) == (4, ["1_0", "1_1"])
    assert cluster.start("1_0").wait() == 0
    (tmp_path / "queue").write_text("1_1\n")
    second = nasnoise(*submit).json
    assert [second[key] for key in ("skipped", "queued", "submitted")] == [2, 2, 0]
    runs = nb.load(table).recorded_runs()
    assert [(run.algorithm, run.independent_source) for run in runs] == [
        ("gomea", "table"),
        ("tpe", "table"),
    ]


def test_a_live_study_submits_a_recorded_search_whose_answers_have_no_scores(
    cluster, finished, scans, nasnoise, tmp_path
):
    table = shutil.copytree(finished.folder, tmp_path / "table")
    both = table, "--setup", "1fold", "--budget", 4, "--data", scans, "--workers", 1
    assert nasnoise("search", *both, "--algorithm", "gomea", "--fallback", "train").code == 0
    sent = nasnoise("study", *both, "--live", "--runs", 1, "--slurm", "--json").json
    assert (sent["skipped"], sent["submitted"]) == (0, 4)


def test_a_live_study_does_not_submit_a_search_that_was_continued(
    cluster, finished, scans, nasnoise, tmp_path
):
    table = shutil.copytree(finished.folder, tmp_path / "table")
    with nb.load(table, data=scans, workers=1) as bench:
        run_live(bench, [LiveSearch("gomea", "1fold", budget, 0, 0) for budget in (4, 5)])
    live = "study", table, "--live", "--setup", "1fold", "--runs", 1, "--data", scans
    for budget, skipped in (4, 1), (6, 0):
        assert nasnoise(*live, "--budget", budget, "--slurm", "--json").json["skipped"] == skipped
