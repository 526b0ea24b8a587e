"""full_size.py recovers the truth of made-up scores."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from nasnoise_bench.store import open_table
from nasnoise_bench.study.replicate_scores import ReplicateScores
from result_tables import full_size

NETWORKS = 20_000


def trained(merit, seed_sd, split_sd, rng):
    by_fold = merit[:, None] + rng.normal(size=5) + rng.normal(0, split_sd, (NETWORKS, 5))
    folds = by_fold + rng.normal(0, seed_sd, by_fold.shape)
    reseeded = by_fold[:, :2] + rng.normal(size=2) + rng.normal(0, seed_sd, (NETWORKS, 2))
    return full_size.Scores(folds, reseeded, folds), by_fold.mean(axis=1)


@pytest.mark.parametrize("shared", [0.0, 0.6, 1.0])
def test_noise_is_measured_and_taken_out_of_the_correlation(shared):
    rng = np.random.default_rng(0)
    merit, other = rng.normal(size=(2, NETWORKS))
    small, small_truth = trained(merit, 1.0, 0.5, rng)
    large, large_truth = trained(shared * merit + np.sqrt(1 - shared**2) * other, 2.0, 1.0, rng)

    found = full_size.agreement(small, large)

    truth = spearmanr(small_truth, large_truth).statistic
    assert found["Spearman, corrected for noise"] == pytest.approx(truth, abs=0.03)
    assert found["SD of the seed, large over small"] == pytest.approx(2.0, rel=0.03)
    assert found["SD of the split, small"] == pytest.approx(0.5, rel=0.1)
    assert found["SD of the split, large"] == pytest.approx(1.0, rel=0.1)


def test_the_small_recipe_predicts_itself(monkeypatch):
    table = open_table("hippocampus-core")
    means = ReplicateScores.of(table).complete.mean(axis=1)
    samples = {"random": table.samples()["crossed"], "top": means.nlargest(12).index}
    monkeypatch.setattr(type(table), "samples", lambda _: samples)
    monkeypatch.setattr(full_size, "RESAMPLES", 20)

    found = full_size.figures("hippocampus-core", "dice")

    assert found["SD of the seed, large over small"] == (1, 1, 1)
    assert found["Spearman"][0] < found["Spearman, corrected for noise"][0] > 0.9
    assert found["lead of the top networks, large"][1] > 0
