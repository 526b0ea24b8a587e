"""Imported results, which have their own direction and replicates, and holes."""

import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import nasnoise_bench as nb
from nasnoise_bench.formats import load_results, save_results
from nasnoise_bench.search import ALGORITHMS


def imported(folder, frame, **options):
    frame.to_csv(folder / "runs.csv", index=False)
    save_results(load_results(folder / "runs.csv", **options), folder / "imported")
    return folder / "imported"


@pytest.fixture(scope="module")
def runs():
    """Losses on six seeds. The best corner was never run, and the next best failed once."""
    frame = pd.DataFrame(np.ndindex(3, 4, 6), columns=["depth", "width", "seed"])
    frame["loss"] = frame["depth"] + 0.3 * frame["width"] + 0.01 * frame["seed"] ** 2
    frame.loc[frame.eval("depth == 0 and width == 1 and seed == 0"), "loss"] = np.nan
    return frame.query("depth + width > 0")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, runs):
    options = {"config": ["depth", "width"], "score": "loss", "minimize": True}
    return imported(tmp_path_factory.mktemp("losses"), runs, **options)


def test_a_row_of_a_frame_gives_values_and_not_indices(tmp_path, runs):
    options = {"config": ["depth", "width"], "score": "loss", "minimize": True}
    bench = nb.load(imported(tmp_path, runs.eval("depth = depth + 1"), **options))
    frame = pd.DataFrame({"depth": [1], "width": [2]})
    for row in frame.iloc[0], next(frame.itertuples(index=False)):
        assert bench.query(row).arch == "depth=1,width=2"
        assert bench.evaluator()(row) == bench.query_many([row])[0] == 0.6
    assert bench.query(pd.Series([1, 2])).arch == "depth=2,width=2"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_search_minimises_over_what_exists(folder, algorithm):
    first, second = nb.replay(folder, algorithm, "1fold", runs=2)
    assert (first.replicate, first.evaluations, first.exhausted) == (0, 10, True)
    assert (first.genotype, first.search_score) == ((0, 2), 0.6)
    assert first.independent_score == pytest.approx(0.6 + 0.01 * 55 / 5)
    assert (first.test_score, first.seconds) == (None, None)
    assert (second.replicate, second.evaluations, second.genotype) == (1, 11, (0, 1))
    failure = 3.15 + (3.15 - 0.31)  # one whole range beyond the worst loss
    assert second.independent_score == pytest.approx((4 * 0.3 + 0.01 * 54 + failure) / 5)


def test_queries(folder):
    bench = nb.load(folder)
    answer = bench.query({"depth": 2, "width": 0}, "cv")
    assert answer.values == pytest.approx([2, 2.01, 2.04, 2.09, 2.16])
    assert bench.query(answer.arch, replicate=5).score == 2.25
    assert bench.query(bench.space.sample(1), replicate=1).sources == ("table",)
    np.testing.assert_array_equal(bench.query_many([(0, 0), (0, 1), (1, 0)]), [np.nan, np.nan, 1])
    evaluator = bench.evaluator(budget=5)
    assert math.isnan(evaluator((0, 1)))
    assert evaluator.spent == 0
    for arguments, message in [
        (((0, 1),), "lacks a score of .* on replicate 0"),
        (("wide",), "no configuration 'wide'. It has '"),
        (((1, 1), "3cv"), "15 replicates, and .* has 6"),
        (((1, 1), "1fold", 6), "Choose 0 to 5"),
        (((1, 1), "1fold", 0, "train"), "imported results"),
    ]:
        with pytest.raises(nb.InputError, match=message):
            bench.query(*arguments)


def test_the_summary_says_what_was_skipped(nasnoise, folder):
    printed = nasnoise("search", folder, "--algorithm", "ls", "--runs", 1).out
    assert "Lower is better" in printed
    assert "skipped at no cost" in printed


@pytest.mark.parametrize("algorithm", ["ls", "gomea", "sagomea", "tpe"])
def test_configurations_that_are_only_names(tmp_path, algorithm):
    frame = pd.DataFrame({"config": ["007", "b", "c"] * 2, "score": [3, 1, 2, 2.5, 4, 1]})
    runs = nb.replay(imported(tmp_path, frame), algorithm, runs=2)
    assert [(run.arch, run.independent_score) for run in runs] == [("007", 2.5), ("b", 1)]


def test_nas_bench_201(real_data, tmp_path):
    results = load_results(real_data / "results/simple-hpo-bench/nasbench201_cifar10.csv")
    save_results(results, tmp_path / "201")
    bench = nb.load(tmp_path / "201")
    assert bench.space.cardinalities == (5,) * 6
    runs = nb.replay(bench, "ls", budget=20_000, runs=3)
    by_seed = results.frame.dropna().groupby("seed")["score"]
    assert [run.evaluations for run in runs] == by_seed.size().tolist()
    best = by_seed.min() if results.minimize else by_seed.max()
    assert [run.search_score for run in runs] == best.tolist()


def test_opening_sound_results_does_not_import_scipy(folder):
    program = "import sys, nasnoise_bench as nb; nb.load(sys.argv[1]); print(*sys.modules)"
    assert b"scipy" not in subprocess.check_output([sys.executable, "-c", program, folder])
