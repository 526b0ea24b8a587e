"""The options of the built-in searchers, as the manual's table gives them."""

import json
import math
import re
from collections import Counter
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

import nasnoise_bench as nb
from nasnoise_bench.search import answer_frame, trajectory_frame, write_runs
from nasnoise_bench.search.output import read_search
from nasnoise_bench.search.registry import BUILT_IN
from nasnoise_bench.search.searchers import find_searcher

MANUAL = (Path(__file__).parents[2] / "docs/search.md").read_text(encoding="utf-8")
ROW = r"^\| (`.*`) \| `(\w+)` \| ([\d.]+) \| ([\d.]+) to ([\d.,]+) \|"
DOCUMENTED = {
    (searcher.strip("`"), option): [json.loads(number.replace(",", "")) for number in numbers]
    for searchers, option, *numbers in re.findall(ROW, MANUAL, re.MULTILINE)
    for searcher in searchers.split(", ")
}
each_option = pytest.mark.parametrize(("algorithm", "option"), DOCUMENTED)
load = cache(nb.load)


@cache
def run_of(algorithm, **options):
    setup = "3cv" if find_searcher(algorithm).single_trainings else "1fold"
    budget = 30 if algorithm == "hyperopt" else 120
    return nb.replay(load("hippocampus-core"), algorithm, setup, budget, 1, options=options)[0]


def path_of(run):
    return run.trajectory.archs, run.trajectory.replicates.tolist()


def test_the_manual_has_every_option_with_its_range():
    ranges = {(s.name, key): [r.low, r.high] for s in BUILT_IN for key, r in s.ranges.items()}
    assert {key: ends for key, (_, *ends) in DOCUMENTED.items()} == ranges


@each_option
def test_the_default_keeps_the_path_and_an_end_of_the_range_changes_it(algorithm, option):
    # These runs vary no hyperparameter, so `bayes` pauses only if it is told to.
    run_with = partial(run_of, algorithm, **({"pause_at": 0.25} if "pause" in option else {}))
    default, *ends = (run_with(**{option: v}) for v in DOCUMENTED[algorithm, option])
    assert path_of(default) == path_of(run_with())
    assert any(path_of(run) != path_of(default) for run in ends)
    assert all(run.trainings > run.budget - 1 for run in ends)


@each_option
def test_a_value_outside_the_range_is_refused(algorithm, option):
    default, low, high = DOCUMENTED[algorithm, option]
    fractions = [default + 0.5] if isinstance(default, int) else []
    for value in low - 1, high + 1, math.nan, 10**400, True, str(default), None, *fractions:
        with pytest.raises(nb.InputError, match=f"{algorithm} cannot take {option}=.* Give a"):
            find_searcher(algorithm).with_options({option: value})


def test_unknown_options_and_what_is_no_dictionary_are_refused():
    with pytest.raises(nb.InputError, match="It has: none"):
        find_searcher("ls:size=1")
    with pytest.raises(nb.InputError, match="not a dictionary"):
        find_searcher("tpe").with_options("gamma=1")


def test_halving_by_three_keeps_a_third_and_triples_its_replicates():
    budget = 27 + 9 * 2 + 3 * 6
    [run] = nb.replay(load("hippocampus-core"), "halving:factor=3", budget=budget, runs=1)
    assert Counter(Counter(run.trajectory.archs).values()) == {1: 18, 3: 6, 9: 3}


def test_hyperband_stops_no_training_before_min_epochs():
    assert set(run_of("hyperband", min_epochs=11).trajectory.epochs) == {20, 40}


def test_two_settings_of_a_searcher_are_never_pooled(tmp_path):
    runs = [run_of("tpe"), run_of("tpe", gamma=np.float32(0.5), random_starts=np.int64(5))]
    labels = ["tpe", "tpe:gamma=0.5,random_starts=5"]
    assert list(answer_frame(runs)["searcher"]) == [f"{label}, 1fold" for label in labels]
    assert list(trajectory_frame(runs)["algorithm"].unique()) == labels
    write_runs(runs, tmp_path)
    assert [run["algorithm"] for run in read_search(tmp_path).runs] == labels
    assert len(list(tmp_path.glob("iohprofiler/searcher-*"))) == 2


def test_the_command_takes_and_records_a_function_s_options(nasnoise, tmp_path):
    (tmp_path / "m.py").write_text("def f(evaluator, seed, last, **_):\n    return [0]*5 + [last]")
    algorithm = f"--algorithm={tmp_path / 'm.py'}:f:last=3,heat=inf,fast=true"
    outcome = nasnoise("search", "hippocampus-core", algorithm, "--runs=1", "--json")
    [run] = outcome.json["runs"]
    assert run["options"] == {"last": 3, "heat": "inf", "fast": True}
    assert run["config"]["block04"] == "xception"
    refused = nasnoise("search", "hippocampus-core", "--algorithm=tpe:gamma=2")
    assert refused.code == 2 and "0.01 to 1" in refused.err
