"""Benchmarks and evaluators with NumPy's numbers, threads, processes and odd names."""

import json
import math
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import joblib
import numpy as np
import optuna
import pandas as pd
import pytest

import nasnoise_bench as nb
from nasnoise_bench.evaluator import BudgetSpent, Evaluator
from nasnoise_bench.formats import load_results, save_results
from nasnoise_bench.search import Run, answer_frame, optimize, trajectory_frame, write_runs
from nasnoise_bench.search.adapters import configuration_space, optuna_objective
from nasnoise_bench.store.synthetic import write_synthetic_table

ARCH = "dV-nR-nX-uE"
NAME = "red\x1b[31m\x07\nnext"


@pytest.fixture(scope="module")
def bench():
    return nb.load("hippocampus-core")


@pytest.fixture
def imported(tmp_path):
    frame = pd.DataFrame({"config": [NAME, "b"] * 2, "seed": [0, 0, 1, 1], "score": [3, 1, 4, 2]})
    frame.to_parquet(tmp_path / "runs.parquet")
    save_results(load_results(tmp_path / "runs.parquet"), tmp_path / "imported")
    return tmp_path / "imported"


def test_numpy_integers_are_integers(bench, imported, tmp_path):
    def runs(number):
        options = {"replicate": number(7), "workers": number(1)}
        return nb.replay(bench, "ls", "1fold", number(9), number(2), number(3), **options)

    assert json.dumps(runs(np.int64)[1].to_dict()) == json.dumps(runs(int)[1].to_dict())
    write_runs(runs(np.uint8), tmp_path / "out")
    evaluator = bench.evaluator("1fold", np.int32(8), budget=5)
    json.dumps(optimize(evaluator, "ls", seed=np.int64(1)).to_dict())
    json.dumps(Run.of(evaluator, "mine", np.int64(1), np.int64(2)).to_dict())
    configuration_space(evaluator, np.int64(1))
    for space in (bench.space, nb.load(imported).space):
        assert space.sample(np.int64(3)) == space.sample(3)
    assert bench.space.sample_many(np.int64(2), np.int64(3)) == bench.space.sample_many(2, 3)


@pytest.mark.parametrize("name", ["replicate", "seed", "runs", "workers"])
@pytest.mark.parametrize("value", [7.0, "7"])
def test_a_near_miss_gets_a_message(bench, name, value):
    bench.query(ARCH, replicate=7)
    with pytest.raises(nb.InputError, match=f"{name}={value!r} is not a whole number"):
        nb.replay(bench, "ls", **{name: value})


def test_none_is_no_seed_and_no_replicate(bench):
    for call in (
        lambda: nb.replay(bench, seed=None),
        lambda: optimize(bench.evaluator(), seed=None),
        lambda: bench.space.sample(None),
        lambda: bench.query(ARCH, replicate=None),
    ):
        with pytest.raises(nb.InputError, match="=None is not a whole number"):
            call()


def test_a_budget_is_spelt_alike_everywhere(bench):
    [run] = nb.replay(bench, "random", "1fold", "2T", runs=1)
    assert [run.answer_at(b).evaluations for b in ("T", "25", 25.5)] == [375, 25, 25]
    for budgets, expected in (("25", [25]), (25, [25]), (["T", 25], [375, 25])):
        assert answer_frame([run], budgets)["budget"].tolist() == expected


def test_runs_may_be_one_or_any_iterable(bench, tmp_path):
    runs = nb.replay(bench, "random", "1fold", 4, runs=2)
    assert (len(answer_frame(runs[0])), len(trajectory_frame(iter(runs)))) == (1, 8)
    write_runs(runs[1], tmp_path)
    assert json.loads((tmp_path / "search.json").read_text())["runs"][0]["arch"] == runs[1].arch


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (nb.load, "<Benchmark hippocampus-core> is not a path"),
        (optimize, "is not an evaluator"),
        (lambda bench: Run.of(bench, "mine"), "is not an evaluator"),
        (lambda bench: trajectory_frame([nb.replay(bench, "ls", runs=1)]), "tuple is not a run"),
        (lambda bench: nb.replay(bench, "ls", runs=1)[0].answer_at(np.nan), "is not a budget"),
        (lambda bench: bench.query_many(ARCH), "is one name"),
        (lambda bench: bench.evaluator().train([0, 1, 2]), "Give 6 whole numbers"),
        (lambda bench: bench.space.decode([0.0] * 6), "Give 6 whole numbers"),
    ],
)
def test_one_thing_in_place_of_another_gets_a_message(bench, call, message):
    with pytest.raises(nb.InputError, match=message):
        call(bench)


def test_a_searcher_cannot_change_the_variables_of_the_next(bench):
    bench.evaluator().variables.clear()
    assert len(bench.evaluator().variables) == 6


def test_a_benchmark_travels_by_name_and_options(imported, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_synthetic_table("acdc-full", [ARCH])
    benches = [
        nb.load("acdc-full", data="scans", user_rows=True, engine="torch"),
        nb.load("./acdc-full"),
        nb.load("imported"),
    ]
    hashes = [bench.content_hash() for bench in benches]
    pickled = pickle.dumps(benches)
    monkeypatch.chdir(imported)
    copies = pickle.loads(pickled)
    assert len(pickled) < 2000 and [copy.content_hash() for copy in copies] == hashes
    options = copies[0].live.options
    assert (copies[0].table.user_rows, options.engine) == (True, "torch")
    assert options.data == tmp_path / "scans"


def test_joblib_sends_a_benchmark_and_returns_its_runs(bench):
    jobs = (joblib.delayed(nb.replay)(bench, "race", None, 40, 1, seed) for seed in range(2))
    found = joblib.Parallel(2)(jobs)
    assert found == [nb.replay(bench, "race", None, 40, 1, seed) for seed in range(2)]


def slow_sum(genotype):
    time.sleep(0.003)
    return sum(genotype)


@pytest.mark.parametrize("method", ["__call__", "train"])
def test_threads_stay_within_the_budget(method):
    evaluator = Evaluator.of_function(slow_sum, [20], budget=10)

    def ask(number):
        with suppress(BudgetSpent):
            getattr(evaluator, method)([number // 2])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(ask, range(40)))
    assert evaluator.spent == len(set(evaluator.trajectory.archs)) == 10


def test_optuna_in_threads_ends_at_the_budget():
    evaluator = Evaluator.of_function(slow_sum, [5] * 6, budget=10)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler(0))
    study.optimize(optuna_objective(evaluator), n_trials=500, n_jobs=4)
    assert evaluator.spent == 10 and len(study.trials) < 30
    assert study.best_value == evaluator.trajectory.scores.max()
    assert "FAIL" not in {trial.state.name for trial in study.trials}


def test_optuna_by_ask_and_tell():
    evaluator = Evaluator.of_function(sum, [5] * 6, budget=5)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    objective = optuna_objective(evaluator)
    while not evaluator.done:
        trial = study.ask()
        study.tell(trial, objective(trial))
    assert [trial.value for trial in study.trials] == evaluator.trajectory.scores.tolist()
    with pytest.raises(BudgetSpent):
        objective(study.ask())


def test_names_are_printed_without_their_control_characters(nasnoise, imported):
    folder = imported.rename(imported.with_name("table\x1b[2J"))
    name = nb.load(folder).query([1]).arch
    assert "\x1b" in name
    table = write_synthetic_table(folder.with_name("own\x1b[2J"), [ARCH]).folder
    for command in (
        ["query", folder, name],
        ["search", folder, "--runs", 1, "-o", folder.with_name("out\x1b[2J")],
        ["query", table, ARCH],
    ):
        outcome = nasnoise(*command)
        assert "\\x1b" in outcome.out and "\nnext" not in outcome.out
        assert not set(outcome.out + outcome.err) & set("\x1b\x07")


def test_a_surrogate_answers_only_for_networks_like_those_that_it_learnt(nasnoise):
    bench = nb.load("acdc-full")
    assert bench.query(bench.space.sample(99)).sources[0] == "surrogate"
    outcome = nasnoise("query", "acdc-full", ARCH, "--json")
    assert outcome.code == 2
    assert "number of cells is 4, and the surrogate learnt only from 6 to 12" in outcome.err
    evaluator = bench.evaluator()
    assert math.isnan(evaluator(ARCH)) and math.isnan(evaluator.train(ARCH).score)
    assert evaluator.name(ARCH) is None and not evaluator.spent

    def insists(evaluator, seed):
        evaluator.train(evaluator.sample(seed))
        evaluator.recommend(ARCH)
        return ARCH

    [run] = nb.replay(bench, insists, runs=1)
    assert run.arch == run.trajectory.archs[0] and run.skipped == 1
