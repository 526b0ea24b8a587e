"""Small networks widen a surrogate's reach, and an exhaustive table checks it there."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import nasnoise_bench as nb
from nasnoise_bench.generate.planning.plan import draw
from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table
from nasnoise_bench.surrogate import regressions

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "docs/scripts/surrogate_small.py"))
FULL = get_space("full")


def merits(archs):
    return np.array([[0.6 + 0.03 * (arch.count("R") - arch.count("I"))] for arch in archs])


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.setattr(regressions, "_TREES", 20)
    samples = {"uniform": FULL.sample_many(60), "small": draw(FULL, "small", 150)}
    archs = [*samples["uniform"], *samples["small"]]
    scores = np.random.default_rng(0).normal(merits(archs), 0.003, (len(archs), 30))
    scores[:, 5:] = np.nan
    return write_synthetic_table(tmp_path / "full", archs, scores, samples=samples, space="full")


def test_the_check_against_real_means_counts_the_networks_that_are_far_off(
    table, tmp_path, nasnoise
):
    assert nasnoise("surrogate", "fit", table.folder).code == 0
    known = table.samples()["small"]
    core = get_space("core").sample_many(2275)
    core = [a for a in core if a not in known][:190] + [a for a in core if a in known][:10]
    real = merits(core)
    real[:19] -= 0.2
    truth = write_synthetic_table(tmp_path / "core", core, real)
    found = SCRIPT["against_real_means"](table, truth)
    assert found.loc["networks"].tolist() == [200, 190]
    assert not found.loc["of which it refuses"].any()
    assert found.loc["share off by more than 0.05"].tolist() == [19 / 200, 19 / 190]
    exact = write_synthetic_table(tmp_path / "exact", core, merits(core))
    assert SCRIPT["against_real_means"](table, exact)["all"]["Spearman"] > 0.9
    assert found["all"]["Spearman"] < 0.85
    with pytest.raises(nb.InputError, match="other was not trained as full was"):
        other = write_synthetic_table(tmp_path / "other", core[:2], test_cases=3)
        SCRIPT["against_real_means"](table, other)


def test_validation_gives_the_small_networks_figures_of_their_own(table, nasnoise):
    groups = nasnoise("surrogate", "validate", table.folder, "--json").json["groups"]
    uniform, shaped, small = (group["architectures"] for group in groups)
    assert (uniform, small) == (60, 150) and shaped < uniform
