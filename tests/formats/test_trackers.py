import json

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, RepeatedKFold

from nasnoise_bench import InputError
from nasnoise_bench.formats import load_results


@pytest.fixture(scope="module")
def trials():
    def objective(trial):
        depth = trial.suggest_categorical("depth", [2, 4, 8])
        seed = trial.suggest_categorical("seed", [0, 1])
        trial.set_user_attr("host", f"node{trial.number}")
        if (depth, seed) == (8, 1):
            trial.report(99.0, step=1)
            raise optuna.TrialPruned
        return depth + seed / 4

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.BruteForceSampler(seed=0))
    study.optimize(objective)
    return study.trials_dataframe()


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_optuna(suffix, trials, rows, tmp_path):
    assert 99.0 in trials["value"].tolist()
    options = {"date_format": "iso"} if suffix == "json" else {}
    getattr(trials, f"to_{suffix}")(tmp_path / f"trials.{suffix}", **options)
    results = load_results(tmp_path / f"trials.{suffix}")
    expected = [(str(depth), seed, depth + seed / 4) for depth in (2, 4, 8) for seed in (0, 1)]
    assert rows(results.frame) == [*expected[:-1], ("8", 1, None)]
    assert list(results.variables) == ["depth"]
    assert "direction" in results.warnings[0]


def test_optuna_trials_that_differ_in_any_setting_are_not_repeats(read, trials):
    frame = trials.drop(columns="params_seed").assign(params_alpha=np.arange(6) / 8)
    assert read(frame).frame["config"].nunique() == 6


@pytest.fixture(scope="module")
def search():
    return GridSearchCV(
        Ridge(),
        {"alpha": [0.1, 10], "fit_intercept": [True, False]},
        cv=RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
        scoring={"mse": "neg_mean_squared_error", "r2": "r2"},
        refit=False,
        return_train_score=True,
    ).fit(*make_regression(30, 3, noise=5, random_state=0))


@pytest.mark.parametrize("name", ["cv.csv", "cv.json"])
def test_scikit_learn(name, search, read):
    cv = search.cv_results_
    text = json.dumps(cv, default=lambda array: array.tolist())
    text = text if name == "cv.json" else pd.DataFrame(cv).to_csv()
    with pytest.raises(InputError, match="'test_mse', 'test_r2'"):
        read(text, name)
    results = read(text, name, score="mse", folds=3)
    means = results.frame.groupby("config", sort=False)["score"].mean()
    np.testing.assert_allclose(means, cv["mean_test_mse"])
    assert means.index[0] == "alpha=0.1,fit_intercept=True"
    assert results.frame["partition"].tolist()[:6] == [0, 0, 0, 1, 1, 1]
    assert not results.minimize


LOGGED = pd.DataFrame(
    {
        "lr": [0.1, 0.1, 0.01, 0.01] * 2,
        "heads": [2] * 4 + [4] * 4,
        "seed": [0, 1] * 4,
        "output_dir": [f"out/{i}" for i in range(8)],
        "val_acc": np.arange(1, 9) / 10,
        "train_loss": np.arange(8) / 7,
        "epoch": [9] * 7 + [3],
    }
)
CONFIG, METRICS = LOGGED.iloc[:, :4], LOGGED.iloc[:, 4:]
NAMES = [f"brisk-owl-{i}" for i in range(8)]
STATUS = ["FINISHED"] * 7 + ["KILLED"]


def mlflow_search_runs():
    info = {"run_id": NAMES, "experiment_id": "1", "status": STATUS, "artifact_uri": NAMES}
    times = dict.fromkeys(["start_time", "end_time"], pd.date_range("2024", periods=8, tz="UTC"))
    parts = [
        pd.DataFrame(info | times),
        METRICS.add_prefix("metrics."),
        CONFIG.add_prefix("params."),
    ]
    return pd.concat(parts, axis=1).assign(**{"tags.mlflow.runName": NAMES})


def mlflow_download():
    info = {"Start Time": "2024-01-01 10:00:00", "Duration": "1.2min", "Run ID": NAMES}
    source = {"Source Type": "LOCAL", "Source Name": "train.py", "User": "ada", "Status": STATUS}
    return pd.DataFrame(info | {"Name": NAMES} | source).join(LOGGED)


def wandb_download():
    info = {"Name": NAMES, "State": ["finished"] * 7 + ["crashed"], "Notes": "-", "User": "ada"}
    more = {"Tags": "", "Created": "2024-01-01T10:00:00.000Z", "Runtime": range(8), "Sweep": "x"}
    return pd.DataFrame(info | more).join(LOGGED)


def wandb_api():
    metrics = METRICS.assign(val_acc=METRICS["val_acc"][:7], _step=90, _runtime=np.arange(8) / 3)
    cells = {"summary": metrics.to_dict("records"), "config": CONFIG.to_dict("records")}
    return pd.DataFrame(cells | {"name": NAMES})


@pytest.mark.parametrize("export", [mlflow_search_runs, mlflow_download, wandb_download, wandb_api])
def test_experiment_trackers(export, read):
    results = read(export().to_csv())
    assert results.notes[0].startswith("This is an export of")
    assert results.frame["config"].tolist()[1:3] == ["lr=0.1,heads=2", "lr=0.01,heads=2"]
    assert results.frame["seed"].tolist() == [0, 1] * 4
    np.testing.assert_array_equal(results.frame["score"], [*METRICS["val_acc"][:7], np.nan])


def test_a_cell_of_code_is_not_run(read, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    with pytest.raises(InputError, match="Row 2: 'config' is not a dictionary"):
        read(wandb_api().assign(config=code))
    assert not (tmp_path / "ran").exists()
