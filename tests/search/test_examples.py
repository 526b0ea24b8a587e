"""Other people's optimisers, each run from its example."""

import itertools
import math
import random
import runpy
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import nasnoise_bench as nb
from nasnoise_bench.formats import load_results, save_results
from nasnoise_bench.search.adapters import (
    configuration_cost,
    configuration_space,
    optuna_objective,
    training_cost,
)

EXAMPLES = Path(__file__).parents[2] / "examples"
PLAIN = ("plain_callable", "with_configspace", "with_hyperopt", "with_optuna")


@pytest.fixture(scope="module")
def bench():
    return nb.load("hippocampus-core")


@pytest.fixture
def example(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["example"])
    return lambda name: runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")


@pytest.fixture(scope="module", params=["loss", "accuracy"])
def gaps(request, tmp_path_factory):
    """Imported results that hold half of a grid. Its scores lie far from 0."""
    generator, folder = random.Random(0), tmp_path_factory.mktemp("gaps")
    held = generator.sample(list(itertools.product(range(4), repeat=3)), 32)
    rows = [(*own, seed, 50 + sum(own) + generator.random()) for own in held for seed in range(4)]
    frame = pd.DataFrame(rows, columns=["a", "b", "c", "seed", request.param])
    frame.to_csv(folder / "runs.csv", index=False)
    save_results(load_results(folder / "runs.csv", config=["a", "b", "c"]), folder / "imported")
    return nb.load(folder / "imported")


def test_what_results_lack_costs_more_than_all_else_but_not_much_more(gaps):
    evaluator = gaps.evaluator("1fold", budget=100)
    points = list(itertools.product(range(4), repeat=3))
    for cost in configuration_cost(evaluator), training_cost(evaluator):
        held = [cost(point) for point in points if evaluator.name(point)]
        (lacking,) = {cost(point) for point in points if not evaluator.name(point)}
        assert max(held) < lacking < 2 * max(held) - min(held)
    assert evaluator.spent == len(evaluator.trajectory.archs) == 32


def test_no_trial_of_optuna_fails_on_what_results_lack(gaps):
    import optuna

    evaluator = gaps.evaluator("1fold", budget=12)
    direction = "minimize" if evaluator.minimize else "maximize"
    study = optuna.create_study(direction=direction, sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(optuna_objective(evaluator), n_trials=40)
    assert {trial.state.name for trial in study.trials} == {"COMPLETE"}
    assert not all(evaluator.name(trial.params) for trial in study.trials)
    assert study.best_value == evaluator(study.best_params)


@pytest.mark.filterwarnings("ignore:::sklearn")
def test_smac_searches_results_that_lack_some_configurations(gaps):
    pytest.importorskip("smac")
    (run,) = nb.replay(gaps, f"{EXAMPLES / 'with_smac.py'}:smac", budget=12, runs=1)
    assert run.trainings == run.budget and run.skipped and math.isfinite(run.search_score)


def test_every_example_is_run():
    # Syne Tune's is run with the exports, and those of the harnesses with those.
    others = "with_smac", "with_optuna_pruner", "with_optuna_two_objectives", "with_syne_tune"
    harnesses = "with_carps", "with_optunahub", "with_mfhpo_simulator"
    shipped = "optuna_samplers", "syne_tune_schedulers"  # in test_outside_optimisers.py
    assert {path.stem for path in EXAMPLES.glob("*.py")} == {*PLAIN, *others, *harnesses, *shipped}


@pytest.mark.parametrize("name", PLAIN)
def test_an_example_spends_its_budget_and_finds_what_we_log(example, name):
    names = example(name)
    evaluator = names["evaluator"]
    assert evaluator.spent == evaluator.budget
    assert names["best_score"] == evaluator.trajectory.scores.max()


def test_smac_races_over_replicates_and_its_incumbent_is_the_answer(example, bench, monkeypatch):
    pytest.importorskip("smac")
    from smac import AlgorithmConfigurationFacade

    optimize, incumbents = AlgorithmConfigurationFacade.optimize, []

    def recorded(facade):
        incumbents.append(optimize(facade))
        return incumbents[-1]

    monkeypatch.setattr(AlgorithmConfigurationFacade, "optimize", recorded)
    run = example("with_smac")["run"]
    assert run.arch == bench.query(incumbents[0]).arch
    assert run.trainings == run.budget
    trajectory, counts = run.trajectory, Counter(run.trajectory.archs)
    assert min(counts.values()) == 1 and counts[run.arch] > 3
    trainings = zip(trajectory.archs, trajectory.replicates.flat, strict=True)
    assert [bench.query(a, "1fold", r).score for a, r in trainings] == [*trajectory.values.flat]


@pytest.mark.filterwarnings("ignore:::sklearn")
def test_a_seed_repeats_smac_s_run(bench):
    pytest.importorskip("smac")
    smac = f"{EXAMPLES / 'with_smac.py'}:smac"
    first, second = (nb.replay(bench, smac, budget=60, runs=1)[0].trajectory for _ in range(2))
    assert first.archs == second.archs and (first.replicates == second.replicates).all()


def test_smac_s_forest_differs_from_its_default_only_in_what_changes_no_tree(bench):
    smac = pytest.importorskip("smac")
    space, instances = configuration_space(bench.evaluator()), {"0": [0.0], "1": [1.0]}
    scenario = smac.Scenario(space, instances=list(instances), instance_features=instances, seed=3)
    ours = runpy.run_path(str(EXAMPLES / "with_smac.py"))["forest"](scenario).meta
    default = smac.AlgorithmConfigurationFacade.get_model(scenario).meta
    assert {key for key in default if str(ours[key]) != str(default[key])} == {
        "max_leaf_nodes",
        "n_jobs",
    }


def test_each_seed_of_smac_is_another_replicate_and_the_same_for_all(bench):
    cost = training_cost(bench.evaluator("3cv", replicate=5))
    for arch, seeds in (("dV-uV", [91, 7, 91]), ("dR-uR", [7, 91, 3])):
        expected = [-bench.query(arch, "1fold", {91: 5, 7: 6, 3: 7}[seed]).score for seed in seeds]
        assert [cost(arch, seed=seed) for seed in seeds] == expected


def test_a_pruner_buys_more_architectures_than_its_budget(example):
    run = example("with_optuna_pruner")["run"]
    reached = dict(zip(run.trajectory.archs, run.trajectory.epochs.tolist(), strict=True))
    assert run.trainings == sum(reached.values()) / 40 == run.budget < len(reached)
    assert reached[run.arch] == 40 and 20 in reached.values()


def test_two_objectives_give_the_front_of_what_was_trained(example, bench):
    names = example("with_optuna_two_objectives")
    seen = [bench.query(arch, "1fold") for arch in names["evaluator"].trajectory.archs]
    unbeaten = {
        a.arch
        for a in seen
        if not any(b.score > a.score and b.parameters <= a.parameters for b in seen)
    }
    assert names["found"] == unbeaten and len(unbeaten) > 3
