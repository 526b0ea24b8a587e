"""Tables with hyperparameters, from `generate --grid` to a trained winner."""

import json
import shlex
from types import SimpleNamespace

import pandas as pd
import pytest

import nasnoise_bench as nb
from nasnoise_bench.cli.app import main
from nasnoise_bench.generate.planning.order import in_stacks
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.store import Job, open_table

GRID = "--grid", "learning_rate=0.2,0.05", "--grid", "rotation_probability=0.2,0.9"
OWN = "+learning_rate=0.2+rotation_probability=0.2"  # the profile's own values


@pytest.fixture(scope="module")
def gridded(tmp_path_factory, command):
    """The networks of `finished`, each with four combinations."""
    folder = tmp_path_factory.mktemp("gridded")
    with pytest.raises(SystemExit, match="0"):
        main([*command(folder), *GRID])
    return open_table(folder)


def test_rows_at_the_profile_s_own_values_are_those_of_a_plain_table(gridded, finished, results):
    own = [row for row in results(gridded.folder) if row["arch"].endswith(OWN)]
    plain = results(finished.folder)
    assert [{key: row[key] for key in plain[0]} | {"arch": row["network"]} for row in own] == plain


def test_a_plan_without_the_table_s_grid_is_refused(gridded, scans, nasnoise, tmp_path):
    plan = tmp_path / "plan.toml"
    plan.write_text('space = "core"\n[[part]]\nname = "more"\narchs = ["dV-uV"]\npartitions = 0\n')
    before = sorted(gridded.folder.rglob("*"))
    refused = nasnoise("generate", gridded.folder, "--data", scans, "--plan", plan)
    assert refused.code == 2 and "Give the plan the table's [grid]" in refused.err
    with pytest.raises(nb.InputError, match="learning_rate"):
        gridded.append([SimpleNamespace(arch="dV-uV")])
    assert sorted(gridded.folder.rglob("*")) == before


def test_each_hyperparameter_changes_what_it_should(gridded):
    rows = pd.read_parquet(gridded.folder / "trainings")
    assert len(rows) == 48 and rows["arch"].nunique() == 6
    streams = rows.groupby(["fold", "rotation_probability"])["stream"]
    assert streams.nunique().tolist() == [1] * 4 and rows["stream"].nunique() == 4
    assert rows["train_loss"].nunique() == 48


def test_from_a_grid_to_a_trained_winner(gridded, scans, nasnoise, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert nasnoise("tables", "merge", gridded.folder, "-o", "table").code == 0
    row = gridded.to_pandas().iloc[0]
    asked = nasnoise("query", "table", row["arch"], "--setup", "1fold", "--json").json
    assert (asked["score"], asked["network"]) == (row["dice"], row["network"])
    assert asked["config"]["learning_rate"] == row["learning_rate"]

    live = "--fallback", "train", "--data", scans, "--workers", 1, "--json"
    found = nasnoise("search", "table", "--setup", "1fold", "--budget", 12, *live).json
    [run] = found["runs"]
    assert run["sources"]["train"] > 6
    assert [again.arch for again in nb.load("table").recorded_runs()] == [run["arch"]]

    assert nasnoise("noise", "variance", "table").code == 0
    assert "of 2 splits" in nasnoise("surrogate", "fit", "table").err
    assert nasnoise("query", "table", row["arch"], *live).code == 0
    assert nasnoise("surrogate", "fit", "table").code == 0
    bench = nb.load("table")
    assert bench.query(row["arch"], "1fold", 29).sources == ("surrogate",)
    assert nasnoise("export", "table", "-o", "runs.csv").code == 0
    first = pd.read_csv("runs.csv").iloc[0]
    config = {name: first[f"param_{name}"] for name in bench.evaluator().variables}
    assert bench.query(config, "1fold").arch == first["config"]

    trained = nasnoise(*shlex.split(found["commands"]["train"])[1:])
    assert f"Trained {run['arch']} (" in trained.out and "does not set" not in trained.err
    model = nb.load_model("winner")
    assert model.arch == run["network"]
    assert model.profile.schedule.learning_rate == run["config"]["learning_rate"]
    assert model.profile.augmentation.rotation_probability == run["config"]["rotation_probability"]
    assert nasnoise("tables", "verify", "table", "--retrain", 3, "--data", scans).code == 0


def test_train_says_which_hyperparameters_of_the_table_a_name_lacks(
    gridded, scans, nasnoise, tmp_path
):
    options = "--profile", gridded.folder, "--data", scans, "-o", tmp_path
    trained = nasnoise("train", "dV-uV+learning_rate=0.05", *options)
    assert trained.code == 0 and "does not set 'rotation_probability'" in trained.err


def test_an_imported_export_takes_a_name_in_any_spelling(gridded, nasnoise, tmp_path):
    assert nasnoise("export", gridded.folder, "-o", tmp_path / "runs.csv").code == 0
    assert nasnoise("import", tmp_path / "runs.csv", "-o", tmp_path / "imported").code == 0
    network, bench = gridded.to_pandas()["network"][0], nb.load(tmp_path / "imported")
    assert bench.query(f"{network}+rotation_probability=0.20+learning_rate=2e-1").arch == (
        network + OWN
    )
    with pytest.raises(nb.InputError, match=r"no configuration .*=0\.30"):
        bench.query(f"{network}+learning_rate=0.30")


def test_the_size_and_length_of_a_training_can_vary_too(scans, profile, nasnoise, tmp_path):
    """Each row is that of a profile which has those values itself."""
    common = "--data", scans, "--cases", 6, "--arch", "dV-uV", "--setup", "1fold", "--workers", 1
    grid = [word for key in ("width=8,16", "epochs=2,3", "batch=8,16") for word in ("--grid", key)]
    assert nasnoise("generate", tmp_path / "grid", "--profile", profile, *grid, *common).code == 0
    text = profile.read_text()
    for old, new in {"width = 8": "width = 16", "batch = 8": "batch = 16"}.items():
        text = text.replace(old, new)
    (tmp_path / "p.toml").write_text(
        text.replace("epochs = 3", "epochs = 2").replace("1, 3]", "1]")
    )
    assert (
        nasnoise("generate", tmp_path / "one", "--profile", tmp_path / "p.toml", *common).code == 0
    )

    bench = nb.load(tmp_path / "grid")
    ours = bench.evaluator().train("dV-uV+batch=16+epochs=2+width=16")
    theirs = nb.load(tmp_path / "one").evaluator().train("dV-uV")
    for name in "score", "curve", "parameters", "flops", "cost":
        assert getattr(ours, name) == getattr(theirs, name)
    assert ours.parameters == bench.to_pandas()["parameters"].max()
    with pytest.raises(nb.InputError, match="set their own epochs"):
        bench.query(ours.arch, "1fold", epochs=2)


def test_a_plan_can_keep_less_of_each_training(scans, profile, finished, nasnoise, tmp_path):
    arch = finished.read()["arch"][0].as_py()
    (tmp_path / "plan.toml").write_text(
        f'space = "core"\nprofile = {json.dumps(str(profile))}\n'
        "dataset = {cases = 6, test_cases = 1}\ngrid = {learning_rate = [0.2]}\n"
        "rows = {case_counts = false, curve_decimals = 2}\n"
        f'[[part]]\nname = "one"\narchs = ["{arch}"]\npartitions = 0\nfolds = 0\n'
    )
    table, plan = tmp_path / "table", tmp_path / "plan.toml"
    assert nasnoise("generate", table, "--plan", plan, "--data", scans, "--workers", 1).code == 0
    lean, whole = pd.read_parquet(table / "trainings").iloc[0], finished.to_pandas().iloc[0]
    assert "overlap" not in lean and (lean["dice"], lean["arch"]) == (whole["dice"], arch)
    assert lean["curve"].tolist() == whole["curve"].round(2).tolist() != whole["curve"].tolist()
    assert nasnoise("tables", "verify", table, "--retrain", 1, "--data", scans).code == 0
    with pytest.raises(nb.InputError, match="keeps no scores of single cases"):
        open_table(table).case_dice()


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (["learning_rat=0.1"], "Did you mean learning_rate"),
        (["momentum=0.9,1.5"], "momentum is 1.5"),
        (["width=8.5"], "whole number"),
        (["scale_range=1"], "scale_range"),
        (["momentum=0,9,0,99"], "Write decimal points"),
        (["momentum"], "not a key with different numbers"),
        (["momentum=0.9", "momentum=0.8"], "twice"),
        (["warp_probability=0", "scale_probability=1"], "both set scale_probability"),
        (["epochs=2,3", "averaged_epochs=1,3"], "averaged_epochs goes to 3"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_made(command, nasnoise, tmp_path, grid, message):
    outcome = nasnoise(*command(tmp_path / "t"), *(w for key in grid for w in ("--grid", key)))
    assert outcome.code == 2 and message in outcome.err and not (tmp_path / "t").exists()


def test_a_table_keeps_its_grid(gridded, finished, command, nasnoise):
    for again in (), (*GRID[2:], *GRID[:2]):
        assert nasnoise(*command(gridded.folder), *again).json["skipped"] == 48
    for folder in gridded.folder, finished.folder:
        outcome = nasnoise(*command(folder), "--grid", "learning_rate=0.2,0.1")
        assert outcome.code == 2 and "grid.learning_rate" in outcome.err


def test_a_stack_mixes_hyperparameters_but_not_shapes():
    names = [f"dV-uV+momentum={m}+width={w}" for m in (0.5, 0.9) for w in (8, 16)]
    jobs = [Job(name, Replicate.standard(0)) for name in names]
    assert in_stacks(jobs, 5) == [(jobs[0], jobs[2]), (jobs[1], jobs[3])]


@pytest.mark.torch
def test_a_stack_gives_each_member_its_own_hyperparameters(scans, profile, nasnoise, tmp_path):
    work = "--data", scans, "--profile", profile, "--arch", "dV-uV", "--setup", "1fold", *GRID
    losses = []
    for stack in 1, 4:
        folder = tmp_path / str(stack)
        assert nasnoise("generate", folder, *work, "--engine", "torch", "--stack", stack).code == 0
        losses.append(open_table(folder).to_pandas()["train_loss"])
    assert losses[1].tolist() == pytest.approx(losses[0].tolist(), rel=2e-3)
    assert losses[0].round(2).nunique() > 2  # so the tolerance hides neither hyperparameter
