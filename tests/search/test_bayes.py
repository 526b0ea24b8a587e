"""What bayes does beyond the contract of all searchers. Its model is tested in C++."""

import numpy as np
import pandas as pd
import pytest

import nasnoise_bench as nb
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.formats import load_results, save_results
from nasnoise_bench.search import optimize
from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table

SHAPE = (4, 4, 3, 5)
RANDOM = np.random.default_rng(0)
MERIT = sum(
    RANDOM.normal(0, 1, size)[axis] for size, axis in zip(SHAPE, np.indices(SHAPE), strict=True)
)
NOISE = RANDOM.normal(0, 1, (*SHAPE, 20))
OFFSETS = RANDOM.normal(0, 1, 20)
FIXED = {"learning_rate": [0.1], "momentum": [0.9], "weight_decay": [0], "warp_probability": [0]}


def imported(folder, scores, minimize=False):
    frame = pd.DataFrame(np.ndindex(scores.shape), columns=[*"abcd", "seed"])
    frame.assign(value=scores.ravel()).to_csv(folder / "runs.csv", index=False)
    results = load_results(
        folder / "runs.csv", config=list("abcd"), score="value", minimize=minimize
    )
    save_results(results, folder / "imported")
    return nb.load(folder / "imported")


def regret(bench, *arguments):
    runs = nb.replay(bench, *arguments, budget=80, runs=12)
    return MERIT.max() - np.mean([MERIT[run.genotype] for run in runs])


@pytest.mark.parametrize(
    ("scale", "noise", "offsets", "collapses"),
    [(1, 1.5, 0, 0), (1e-6, 1.5, 1, 0), (-1e6, 1.5, 10, 0), (1, 1.5, 1, 0.1)],
)
def test_it_halves_the_regret_of_tpe_on_any_scale(tmp_path, scale, noise, offsets, collapses):
    scores = MERIT[..., None] + noise * NOISE + offsets * OFFSETS
    scores[np.random.default_rng(1).random(scores.shape) < collapses] = -1000
    bench = imported(tmp_path, scale * scores, minimize=scale < 0)
    assert regret(bench, "bayes") < 0.5 * min(regret(bench, "tpe", s) for s in ("1fold", "cv"))


def test_where_replicates_differ_only_by_offsets_it_soon_finds_the_best(tmp_path):
    bench = imported(tmp_path, MERIT[..., None] + OFFSETS)
    for run in nb.replay(bench, "bayes", budget=50, runs=5):
        assert MERIT[run.genotype] == MERIT.max()


def test_past_the_size_of_its_model_it_keeps_the_best_and_ends_with_the_space(tmp_path):
    merit = np.concatenate([MERIT, MERIT - 1])
    bench = imported(tmp_path, merit[..., None] + 0.01 * np.concatenate([NOISE, -NOISE])[..., :4])
    [run] = nb.replay(bench, "bayes", budget=1000, runs=1)
    assert run.exhausted and run.trainings == 2 * merit.size
    assert set(run.trajectory.best_archs[300:]) == {run.arch}
    assert merit[run.genotype] == merit.max()


@pytest.mark.parametrize("values", [(-1.7e308, 1.7e308), (0, 5e-324), (-1e300, 0, 1e-300)])
def test_extreme_scores_do_not_derail_it(values):
    def function(genotype):
        return values[sum(genotype) % len(values)]

    run = optimize(Evaluator.of_function(function, [3] * 6, 60), "bayes")
    assert (run.evaluations, run.search_score) == (60, max(values))


def test_in_the_full_space_it_learns_to_avoid_collapses():
    runs = nb.replay("acdc-full", "bayes", budget=150, runs=4)
    blind = nb.replay("acdc-full", "random", "1fold", 150, runs=4)
    ours, theirs = (np.mean([r.trajectory.values[50:] < 0.7 for r in f]) for f in (runs, blind))
    assert ours < theirs / 3
    ours, theirs = (np.mean([r.independent_score for r in f]) for f in (runs, blind))
    assert ours > theirs


def test_it_follows_the_trend_of_an_ordered_variable(tmp_path):
    """The same scores, once under numbers and once under words that hide their order."""
    frame = pd.DataFrame(np.ndindex(30, 30, 4), columns=["a", "b", "seed"])
    merit = -((frame["a"] - 11) ** 2 + (frame["b"] - 19) ** 2) / 100
    frame["value"] = merit + np.random.default_rng(0).normal(0, 0.02, len(frame))
    words = frame.assign(a="a" + frame["a"].astype(str), b="b" + frame["b"].astype(str))
    regrets = {}
    for name, rows in {"numbers": frame, "words": words}.items():
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
        results = load_results(
            tmp_path / f"{name}.csv", config=["a", "b"], score="value", minimize=False
        )
        save_results(results, tmp_path / name)
        runs = nb.replay(tmp_path / name, "bayes", budget=25, runs=30)
        regrets[name] = -np.mean([run.independent_score for run in runs])
    assert regrets["numbers"] < regrets["words"] / 2


@pytest.fixture(scope="module")
def joint(tmp_path_factory):
    """Each score at a checkpoint is a fixed share of the final one, and a third are collapses."""
    grid, rng = {"learning_rate": [0.1, 0.4], "momentum": [0.9]}, np.random.default_rng(0)
    archs = get_space("joint").with_grid(grid).architectures
    merit = np.where(rng.random(len(archs)) < 1 / 3, 0.2, rng.normal(0.8, 0.02, len(archs)))
    scores = merit[:, None] + rng.normal(0, 0.005, (len(archs), 30))
    folder = tmp_path_factory.mktemp("joint")
    return nb.load(write_synthetic_table(folder, archs, scores, space="joint", grid=grid).folder)


def paused(run):
    furthest = pd.Series(run.trajectory.epochs).groupby(np.array(run.trajectory.archs)).max()
    return list(furthest.index[furthest < 40])


@pytest.mark.parametrize("setup", ["3cv", "1fold"])
def test_it_leaves_collapses_paused_and_never_answers_with_one(joint, setup):
    for run in nb.replay(joint, "bayes", setup, budget=150, runs=4):
        # The budget may have ended the last one.
        judged = set(paused(run)) - {run.trajectory.archs[-1]}
        scores = np.array([joint.query(arch).score for arch in judged])
        assert (scores < 0.3).any() and scores.max() < joint.query(run.arch).score
        assert set(run.trajectory.epochs) == {10, 40} and 149 < run.trainings <= 150
        assert run.arch not in paused(run)


@pytest.mark.parametrize(("pause_at", "epochs"), [(0, 10), (0.3, 20), (0.6, None)])
def test_it_pauses_at_the_first_checkpoint_from_that_share_on(joint, pause_at, epochs):
    [run] = nb.replay(joint, "bayes", budget=30, runs=1, options={"pause_at": pause_at})
    assert (None if run.trajectory.epochs is None else run.trajectory.epochs.min()) == epochs


def test_it_resumes_paused_trainings_until_the_space_is_exhausted(tmp_path):
    archs = get_space("joint").with_grid(FIXED).architectures
    scores = np.where(np.arange(len(archs)) % 3, 0.8 + np.arange(len(archs)) / 1e3, 0.1)[:, None]
    table = write_synthetic_table(tmp_path, archs, scores, space="joint", grid=FIXED)
    [run] = nb.replay(table.folder, "bayes:pause_at=0.25,pause_margin=0", "cv", budget=400, runs=1)
    assert run.exhausted and run.trainings == 5 * len(archs) and not paused(run)
    assert run.arch == archs[scores.argmax()]


def test_by_default_it_pauses_only_where_a_hyperparameter_varies(joint, tmp_path):
    default, told = (
        nb.replay(joint, name, budget=40)[0] for name in ("bayes", "bayes:pause_at=0.25")
    )
    assert default.trajectory.archs == told.trajectory.archs and paused(default)
    archs = get_space("joint").with_grid(FIXED).architectures
    table = write_synthetic_table(tmp_path, archs, space="joint", grid=FIXED)
    assert nb.replay(table.folder, "bayes", budget=40)[0].trajectory.epochs is None
