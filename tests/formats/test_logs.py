"""Logs of trainings: stopped early, written on alternating rows, joined, or drawn by W&B."""

import numpy as np
import pandas as pd
import pytest

from nasnoise_bench import InputError

STOPPED = "model,seed,epoch,loss\na,0,1,5\na,0,2,3\na,0,3,4\nb,0,1,1\nb,0,2,2\nc,0,1,1\nc,0,2,nan\n"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"fidelity": "last"}, [4, 2, np.nan]),
        ({"fidelity": "epoch=BEST"}, [3, 1, 1]),
        ({"fidelity": "best", "minimize": False}, [5, 2, 1]),
    ],
)
def test_runs_that_stopped_early(options, expected, read):
    with pytest.raises(
        InputError, match=r"1 of 3 runs end before .* --fidelity last.* --fidelity 2"
    ):
        read(STOPPED)
    np.testing.assert_array_equal(read(STOPPED, **options).frame["score"], expected)


def test_the_last_score_of_a_wide_curve(read):
    text = "model,epoch_1,epoch_2,epoch_3\na,0.1,0.2,0.3\nb,0.4,0.5,\n"
    with pytest.raises(InputError, match="end before"):
        read(text, minimize=True)
    assert read(text, fidelity="last", minimize=True).frame["score"].tolist() == [0.3, 0.5]


def lightning(model, version, validated=True):
    for epoch in range(3):
        row = {"model": model, "version": version, "epoch": epoch}
        yield row | {"step": 10 * epoch + 4, "train_loss": 2.0}
        if validated:
            yield row | {"step": 10 * epoch + 9, "val_dice": ord(model) / 200 + version / 8 + epoch}
        yield row | {"step": 10 * epoch + 9, "train_loss": 1.0}


def test_an_epoch_on_several_rows(read):
    rows = [row for model in "ab" for version in range(2) for row in lightning(model, version)]
    results = read(pd.DataFrame(rows))
    assert results.frame.to_numpy().tolist()[-1] == ["b", 1, 0.49 + 1 / 8 + 2]
    assert (len(results.frame), len(results.curves), results.warnings) == (4, 12, ())
    bare = pd.DataFrame(rows).drop(columns=["train_loss", "step"]).astype({"version": float})
    assert read(bare).frame.equals(results.frame)
    crashed = read(pd.DataFrame([*rows, *lightning("a", 2, validated=False)]))
    assert crashed.frame["score"].isna().tolist() == [False] * 4 + [True]


@pytest.mark.parametrize("first_rows", [2, 12, 150])
@pytest.mark.parametrize(
    "second",
    [
        lambda frame: frame.assign(seconds=60),
        lambda frame: frame.iloc[:, ::-1],
        lambda frame: frame.rename(columns=str.upper).assign(gpu="a", seconds=1.5),
        lambda frame: frame.rename(columns={"model": "\ufeffmodel"}),
    ],
)
def test_joined_logs_with_other_headers(first_rows, second, read, rows):
    count = first_rows + 20
    runs = pd.DataFrame({"model": [*"ab"] * (count // 2), "seed": np.arange(count) // 2})
    runs["dice"] = np.random.default_rng(0).uniform(0.6, 0.9, count).round(6)
    logs = [runs[:first_rows].to_csv(index=False), second(runs[first_rows:]).to_csv(index=False)]
    assert rows(read("".join(logs)).frame) == rows(runs)
    assert rows(read("".join(logs[::-1])).frame) == rows(runs)


def test_scores_above_the_header_are_named(read, runs):
    results = read("net,result\nx,0.5\ny,0.6\n" + runs.to_csv(index=False))
    assert "2 rows with numbers above the header, first row 2" in results.warnings[0]


def chart(spread=0):
    columns = {"trainer/global_step": [10, 20, 30]}
    for run, curve in {"calm - sea-1": [0.1, 0.2, 0.3], "bold-hill-2": [0.4, 0.5, np.nan]}.items():
        for measure, values in {"_step": np.arange(3), "val/dice": np.array(curve)}.items():
            bounds = {"": values, "__MIN": values - spread, "__MAX": values + spread}
            columns |= {f"{run} - {measure}{end}": fields for end, fields in bounds.items()}
    return pd.DataFrame(columns)


def test_a_chart_of_wandb(read):
    results = read(chart(), fidelity="last")
    expected = [["runs", "calm - sea-1", 0.3], ["runs", "bold-hill-2", 0.5]]
    assert (results.frame.to_numpy().tolist(), results.warnings) == (expected, ())
    assert results.curves["step"].tolist() == [10, 20, 30, 10, 20]
    assert read(chart(), config="Name", fidelity=20).frame["config"].nunique() == 2
    assert read(chart().iloc[:, ::-1].assign(Notes="x"), fidelity=20).curves.shape == (5, 4)
    with pytest.raises(InputError, match=r"means of grouped runs.* --seed Name"):
        read(chart(spread=1))
    assert len(read(chart(spread=1), seed="Name", fidelity=20).frame) == 2


@pytest.mark.parametrize(
    "more",
    [
        {"Name": [f"calm-sea-{n}" for n in range(18)]},
        {"Name": [f"try {n}" for n in range(18)], "Created": "2024-01-01", "Sweep": [*"xy"] * 9},
    ],
)
def test_a_run_table_of_wandb_without_states(more, read, runs):
    results = read(runs.assign(**more))
    assert results.frame.equals(read(runs).frame)
    timed = runs.assign(**more, Runtime=[40, *[900] * 17])
    with pytest.raises(InputError, match=r"row 2 .* with their state"):
        read(timed)
    assert read(timed, fidelity="last").frame.equals(results.frame)


@pytest.mark.parametrize("title", ["epoch", "global_step", "metrics.epoch"])
def test_runs_that_ended_early_without_a_state(title, read, runs):
    frame = runs.assign(**{title: [60, *[80] * 17]})
    with pytest.raises(InputError, match=f"--fidelity '{title}=80'.* --fidelity last"):
        read(frame)
    crashed = read(frame, fidelity=f"{title}=80").frame
    np.testing.assert_array_equal(crashed["score"], [np.nan, *runs["accuracy"][1:]])
    for results in read(frame, fidelity="last"), read(frame.assign(state="finished")):
        assert results.frame["score"].equals(runs["accuracy"])


def log(*stretches):
    epochs = [epoch for stretch in stretches for epoch in stretch]
    return pd.DataFrame({"seed": 0, "epoch": epochs, "dice": np.linspace(0.5, 0.9, len(epochs))})


@pytest.mark.parametrize("dropped", [[], ["seed"]])
@pytest.mark.parametrize("stretches", [(range(12), range(10, 20)), (range(3), range(20))])
def test_a_resumed_log_is_one_run(stretches, dropped, read):
    results = read(log(*stretches).drop(columns=dropped))
    assert (results.frame["score"].tolist(), len(results.curves)) == ([0.9], 20)


def test_two_whole_logs_under_one_seed_are_not_a_resumed_one(read):
    with pytest.raises(InputError, match="--repeated last"):
        read(log(range(20), range(20)))


LOG = "lr,seed,epoch,acc\n" + "".join(
    f"0.1,{seed},{epoch},0.{epoch}{seed}\n" for seed in range(2) for epoch in (1, 2, 3)
)


@pytest.mark.parametrize("missing", ["", "nan", "NA", "-"])
@pytest.mark.parametrize(
    ("run", "configs", "failed"), [("0.1,1", 1, 0), ("0.1,2", 1, 1), ("9,0", 2, 1)]
)
def test_a_missing_epoch_leaves_the_fidelity(missing, run, configs, failed, read):
    results = read(LOG + f"{run},{missing},{missing}\n" * 3)
    assert results.frame["score"].fillna(0).tolist() == [0.3, 0.31] + [0] * failed
    assert results.frame["config"].nunique() == configs
    assert results.curves["step"].tolist() == [1, 2, 3] * 2


@pytest.mark.parametrize("epoch", ["nan", "final"])
@pytest.mark.parametrize("fidelity", [None, "epoch"])
def test_a_score_without_an_epoch_is_refused(epoch, fidelity, read):
    with pytest.raises(InputError, match=r"Row 8 has a score but no number in 'epoch'.*--config"):
        read(LOG + f"0.1,1,{epoch},0.9\n", fidelity=fidelity)


def test_a_run_without_epochs_fails_among_cases_too(read):
    lines = [f"{s},{e},c{c},0.{e}{s}{c}" for s in range(2) for e in (1, 2) for c in range(3)]
    results = read("\n".join(["seed,epoch,case,dice", *lines, "2,nan,c0,nan"]))
    assert results.frame["score"].fillna(0).tolist() == pytest.approx([0.201, 0.211, 0])


def test_steps_with_points_are_the_numbers_that_they_mean(read):
    results = read("seed;step;acc\n0;500;0,5\n0;1.000;0,6\n1;500;0,4\n1;1.000;0,7\n")
    assert results.frame["score"].tolist() == [0.6, 0.7]
    results = read("seed,step,acc\n0,1,0.5\n0,2,0.6\n1,1.0,0.4\n1,2.0,0.7\n")
    assert results.frame["score"].tolist() == [0.6, 0.7]
