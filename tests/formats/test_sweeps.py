"""Sweeps over hyperparameters, whose columns can pass for steps, measurements or blanks."""

from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nasnoise_bench import InputError
from nasnoise_bench.formats import load_results

SEEDS = pytest.mark.parametrize("dropped", [[], ["seed"]])


@pytest.fixture(params=[{}, {"sep": ";", "decimal": ","}], ids=["points", "commas"])
def read(read, request):
    return lambda frame, **options: read(frame.to_csv(index=False, **request.param), **options)


@pytest.fixture
def sweep():
    frame = pd.DataFrame(product([32, 48], [0.001, 0.01], range(6)))
    frame.columns = ["batch_size", "lr", "seed"]
    return frame.assign(val_acc=np.random.default_rng(0).uniform(0.7, 0.9, len(frame)).round(5))


def groups(frame, by, score):
    return sorted(sorted(scores) for _, scores in frame.groupby(by)[score])


@pytest.fixture
def is_whole(sweep):
    """Whether the results have every run of the sweep, each with the runs of its settings."""
    truth = groups(sweep, ["batch_size", "lr"], "val_acc")
    return lambda results: groups(results.frame, "config", "score") == truth


def log(sweep, epochs=range(1, 7), **columns):
    """The sweep's scores are those of the last epoch. `columns` follow from a row and its epoch."""
    return pd.concat(
        sweep.assign(
            val_acc=sweep["val_acc"] - (max(epochs) - epoch) / 100,
            **{name: of(sweep, epoch) for name, of in columns.items()},
        )
        for epoch in epochs
    )


RUN_NAMES = [
    {"Name": [f"try {n}" for n in range(24)], "State": "finished", "Runtime": 100},
    {"trial_id": [f"a1b2_{n:05}" for n in range(24)]},
]


@SEEDS
@pytest.mark.parametrize("names", [{}, *RUN_NAMES])
@pytest.mark.parametrize("step", ["_step", "global_step", "training_iteration"])
def test_a_step_that_follows_from_the_batch_size(step, names, dropped, sweep, read, is_whole):
    frame = sweep.assign(**names, **{step: 9600 // sweep["batch_size"]}).drop(columns=dropped)
    assert is_whole(read(frame))


@pytest.mark.parametrize("names", RUN_NAMES)
@pytest.mark.parametrize("title", ["epochs", "steps"])
def test_named_runs_of_several_lengths(title, names, sweep, read, is_whole):
    frame = sweep.rename(columns={"batch_size": title}).assign(**names)
    assert is_whole(read(frame))
    assert is_whole(read(frame.assign(worker=frame.index % 5)))


@pytest.mark.parametrize("title", ["epochs", "epoch"])
def test_lengths_without_seeds_may_be_settings_or_early_stops(title, sweep, read, is_whole):
    frame = sweep.rename(columns={"batch_size": title}).assign(**RUN_NAMES[0]).drop(columns="seed")
    with pytest.raises(InputError, match=f"--config 'lr,{title}' .* --repeated runs"):
        read(frame, fidelity="last")
    assert is_whole(read(frame, config=["lr", title]))
    stopped = read(frame, repeated="runs").frame
    assert groups(stopped, "config", "score") == groups(sweep, "lr", "val_acc")


@SEEDS
def test_checkpoints_with_names_of_their_own_are_no_runs(dropped, sweep, read, is_whole):
    frame = log(sweep, epoch=lambda _, epoch: epoch).drop(columns=dropped)
    frame["run_name"] = [f"{n}th" for n in range(len(frame))]
    with pytest.raises(InputError, match="--fidelity 'epoch'"):
        read(frame)
    assert is_whole(read(frame, fidelity="epoch"))


def test_a_grid_of_lengths_may_lack_a_run(sweep, read):
    frame = sweep.assign(**RUN_NAMES[0], epochs=10 + 10 * sweep["seed"])[1:]
    with pytest.raises(InputError, match="--config 'lr,epochs'"):
        read(frame.drop(columns=["seed", "batch_size"]))


def test_a_cyclic_rate_is_no_search(sweep, read):
    sweep = sweep[sweep["lr"] == 0.01]
    cyclic = log(sweep, range(12), epoch=lambda _, e: e, lr=lambda _, e: 1 + abs(e % 4 - 2))
    assert groups(read(cyclic).frame, "config", "score") == groups(sweep, "batch_size", "val_acc")


def test_the_trials_of_a_search_are_no_curve(read):
    draws = np.random.default_rng(0).uniform(size=(20, 3))
    frame = pd.DataFrame(draws, columns=["lr", "weight_decay", "acc"]).assign(iteration=range(20))
    with pytest.raises(InputError, match="--config 'lr,weight_decay'"):
        read(frame)
    assert read(frame, config="lr,weight_decay").frame["config"].nunique() == 20


def test_a_setting_that_is_logged_only_beside_the_training_loss(sweep, read, is_whole):
    frame = log(sweep.assign(run_id=[f"x{n}" for n in range(24)]), epoch=lambda _, epoch: epoch)
    frame = frame.drop(columns="seed")
    both = pd.concat([frame.assign(val_acc=np.nan, train_loss=1.5), frame.assign(lr=np.nan)])
    with pytest.raises(InputError, match="begin with different values of 'lr'"):
        read(both)
    assert len(read(both.replace({"lr": {0.01: 0.001}})).frame) == 24


@SEEDS
def test_epochs_may_be_a_setting_or_a_curve(dropped, sweep, read, is_whole):
    frame = sweep.rename(columns={"batch_size": "epochs"}).drop(columns=dropped)
    with pytest.raises(InputError, match=r"--fidelity 'epochs' .* --config 'lr,epochs'"):
        read(frame)
    assert is_whole(read(frame, config="lr,epochs"))
    assert sorted(read(frame, fidelity="epochs").frame["score"]) == sorted(sweep["val_acc"][12:])


@pytest.mark.parametrize("epochs", [range(1, 4), range(10, 100, 10)])
def test_a_log_may_call_its_column_epochs(epochs, sweep, read, is_whole):
    frame = log(sweep, epochs, epoch=lambda _, epoch: epoch)
    assert is_whole(read(frame.rename(columns={"epoch": "epochs"})))


@SEEDS
@pytest.mark.parametrize("step", [lambda _, epoch: epoch / 4, lambda _, epoch: f"{400 * epoch:,}"])
def test_steps_with_fractions_or_thousands(step, dropped, sweep, read):
    frame = log(sweep, step=step, lr=lambda run, epoch: run["lr"] / 2**epoch).drop(columns=dropped)
    with pytest.raises(InputError, match="'lr' seems to change with 'step'"):
        read(frame)


@pytest.mark.parametrize("epochs", [[1], range(1, 7)])
def test_an_unknown_setting_that_decides_the_steps(epochs, sweep, read, is_whole):
    frame = log(sweep, epochs, step=lambda run, epoch: epoch * (1000 // run["batch_size"]))
    frame = frame.rename(columns={"batch_size": "bs"})
    with pytest.raises(InputError, match="--config 'lr,bs'"):
        read(frame)
    assert is_whole(read(frame, config="lr,bs", fidelity="last"))


@SEEDS
@pytest.mark.parametrize("samples", [1000, 9600])
def test_curves_that_share_few_steps_or_none(samples, dropped, sweep, read, is_whole):
    frame = log(sweep, step=lambda run, epoch: epoch * (samples // run["batch_size"]))
    frame = frame.drop(columns=dropped).rename(columns={"batch_size": "per_device_batch_size"})
    with pytest.raises(InputError, match="--fidelity last"):
        read(frame)
    assert is_whole(read(frame, fidelity="last"))


DECAYS = [lambda run, epoch: run["lr"] / 2**epoch, lambda run, e: run["lr"] / 10 ** (e // 4)]


@SEEDS
@pytest.mark.parametrize("title", ["lr", "epsilon"])
@pytest.mark.parametrize("decay", DECAYS)
def test_a_decaying_rate_names_no_configuration(decay, title, dropped, sweep, read, is_whole):
    frame = log(sweep, epoch=lambda _, epoch: epoch, lr=decay, first=lambda run, _: run["lr"])
    frame = frame.rename(columns={"lr": title}).drop(columns=dropped)
    for fidelity in None, "last", "epoch":
        with pytest.raises(InputError, match=f"'{title}' seems to change with 'epoch'"):
            read(frame.drop(columns="first"), fidelity=fidelity)
    assert is_whole(read(frame, config="batch_size,first"))


def test_a_resumed_run_does_not_hide_a_decaying_rate(sweep, read):
    frame = log(sweep, epoch=lambda _, epoch: epoch, lr=DECAYS[1])
    resumed = pd.concat([frame, frame[frame["epoch"] == 3].head(1)])
    with pytest.raises(InputError, match="'lr' seems to change"):
        read(resumed, fidelity="last")


@pytest.mark.parametrize("epochs", [range(1, 7), [5, 10, 15], [5, 10, 15, 20, 22]])
@pytest.mark.parametrize("decay", DECAYS)
def test_one_schedule_for_all_runs_is_no_setting(decay, epochs, sweep, read):
    sweep = sweep[sweep["lr"] == 0.01]
    results = read(log(sweep, epochs, epoch=lambda _, epoch: epoch, lr=decay))
    assert groups(results.frame, "config", "score") == groups(sweep, "batch_size", "val_acc")


@SEEDS
@pytest.mark.parametrize("seed", range(10))
def test_the_epochs_of_early_stopping_are_no_curves(seed, dropped, sweep, read, is_whole):
    ends = np.random.default_rng(seed).integers(20, 60, len(sweep))
    assert is_whole(read(sweep.assign(epoch=ends).drop(columns=dropped)))


def test_a_few_lengths_on_shared_seeds_are_early_stops(sweep, read, is_whole):
    assert is_whole(read(sweep.assign(epochs=np.random.default_rng(0).choice([30, 35, 40], 24))))


def trials(sweep, title):
    models = sweep["batch_size"].map({32: "unet", 48: "vit"})
    columns = {"number": sweep.index, "val_acc": sweep["val_acc"], "params_lr": sweep["lr"]}
    return pd.DataFrame(columns | {title: models, "state": "COMPLETE"})


@pytest.mark.parametrize(
    "seeds",
    [
        {},
        {"seed": range(24)},
        {"seed": [*range(6)] * 4},
        {"seed": [*range(6)] * 2 + [*range(6, 12)] * 2},
    ],
)
@pytest.mark.parametrize("title", ["user_attrs_model", "tags.optimizer"])
def test_a_tag_that_names_a_setting(title, seeds, sweep, read, is_whole):
    assert is_whole(read(trials(sweep, title).assign(**seeds)))


@pytest.mark.parametrize(
    "title", ["user_attrs_flavour", "user_attrs_lr", "tags.flavour", "flavour"]
)
def test_an_unknown_tag_is_not_pooled_as_noise(title, sweep, read, is_whole):
    with pytest.raises(InputError, match=f"differ in '{title}'.* --config"):
        read(trials(sweep, title))
    assert is_whole(read(trials(sweep, title), config=["params_lr", title]))


@pytest.mark.parametrize("title", ["user_attrs_best_epoch", "tags.mlflow.source.git.branch"])
def test_a_tag_that_only_records_a_run_is_no_setting(title, sweep, read):
    assert read(trials(sweep, title)).frame["config"].nunique() == 2


def test_a_merged_score_counts_once(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["model", "acc", "notes"])
    for n, model in enumerate("aabb", start=1):
        book.active.append([model, 0.5 + n / 8, "first line"])
        book.active.append([None, None, "second line"])
        for column in "AB":
            book.active.merge_cells(f"{column}{2 * n}:{column}{2 * n + 1}")
    book.save(tmp_path / "runs.xlsx")
    frame = load_results(tmp_path / "runs.xlsx").frame
    assert groups(frame, "config", "score") == [[0.625, 0.75], [0.875, 1]]


@pytest.mark.parametrize("title_rows", [0, 2])
@pytest.mark.parametrize("index", [["batch_size", "lr"], ["batch_size", "lr", "seed"]])
def test_merged_cells_stand_for_each_of_their_rows(index, title_rows, sweep, tmp_path, is_whole):
    file = tmp_path / "runs.xlsx"
    sweep.set_index(index)[["val_acc"]].to_excel(file, startrow=title_rows)
    assert is_whole(load_results(file))


def test_merged_titles_and_spans_past_the_end(tmp_path):
    book = openpyxl.Workbook()
    header = [["model", "lr", "accuracy"], [None, None, "seed_0", "seed_1"]]
    for row in *header, ["a", 1, 0.7, 0.8], [None, 2, 0.6, 0.9], ["b", 1, 0.5, 0.55]:
        book.active.append(row)
    for span in "A1:A2", "B1:B2", "C1:D1", "A3:A4", "A5:A9", "F3:F4":
        book.active.merge_cells(span)
    book.save(tmp_path / "runs.xlsx")
    frame = load_results(tmp_path / "runs.xlsx").frame
    assert groups(frame, "config", "score") == [[0.5, 0.55], [0.6, 0.9], [0.7, 0.8]]
    assert "model=a,lr=2" in set(frame["config"])


@SEEDS
@pytest.mark.parametrize("options", [{}, {"repeated": "runs"}, {"config": "batch_size,lr"}])
def test_blanks_that_may_mean_the_value_above(options, dropped, sweep, read):
    sparse = sweep.assign(batch_size=sweep["batch_size"].mask(sweep["batch_size"].duplicated()))
    with pytest.raises(InputError, match="'batch_size' is blank under its values, first in row 3"):
        read(sparse.drop(columns=dropped), **options)


@pytest.mark.parametrize("order", [["optimizer", "seed"], ["seed"]])
def test_blanks_of_a_setting_that_does_not_apply(order, read):
    settings = [("sgd", 0.9), ("adam", None), ("rmsprop", 0.5), ("adagrad", None)]
    rows = [(*s, seed, 0.6 + n / 10 + seed / 99) for n, s in enumerate(settings) for seed in (0, 1)]
    frame = pd.DataFrame(rows, columns=["optimizer", "momentum", "seed", "acc"])
    results = read(frame.sort_values(order, kind="stable"), config="optimizer,momentum")
    assert results.frame["config"].nunique() == 4
