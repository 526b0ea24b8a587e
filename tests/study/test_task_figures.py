"""docs/scripts/tasks.py recovers the truth of made-up scores."""

import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from nasnoise_bench.space import get_space
from nasnoise_bench.store import open_table
from nasnoise_bench.store.synthetic import write_synthetic_table
from result_tables.joint import failures, importances, overview
from result_tables.tasks import description, fair_scores, rank_correlation, transfer

ROOT = Path(__file__).resolve().parents[2]
SCRIPT = runpy.run_path(str(ROOT / "docs/scripts/tasks.py"))


def partitions(merit, noise, rng):
    return pd.DataFrame(merit[:, None] + rng.normal(size=6) + rng.normal(0, noise, (len(merit), 6)))


def test_signal_and_noise_are_told_apart():
    rng = np.random.default_rng(0)
    merit, shifts = rng.normal(0.7, 0.02, (2000, 1)), rng.normal(0, 0.04, 30)
    scores = pd.DataFrame(merit + shifts + rng.normal(0, 0.01, (2000, 30)))
    found = description(scores)
    assert float(found["signal"]) == pytest.approx(0.02, rel=0.05)
    assert float(found["noise that reorders"]) == pytest.approx(0.01, rel=0.05)
    assert float(found["noise"]) == pytest.approx(np.hypot(shifts.std(ddof=1), 0.01), rel=0.05)


def test_networks_that_were_chosen_by_score_are_left_out():
    table = open_table("acdc-full")
    assert set(fair_scores(table).index) == set(table.samples()["replicated"])


def test_the_interval_of_a_rank_correlation_holds_its_expectation():
    rng = np.random.default_rng(0)
    merit, other = rng.normal(size=(2, 200))
    pairs = [(partitions(merit, 1, rng), partitions(merit + other, 2, rng)) for _ in range(100)]
    plain = [spearmanr(a.mean(axis=1), b.mean(axis=1)).statistic for a, b in pairs]
    found = [rank_correlation(*pair) for pair in pairs]
    assert [one.value for one in found] == pytest.approx(plain)
    assert np.mean([one.covers(np.mean(plain)) for one in found]) >= 0.92
    assert np.mean([one.high - one.low for one in found]) < 8 * np.std(plain)


def test_a_task_has_no_say_in_the_network_that_is_transferred_to_it():
    rng, merit = np.random.default_rng(0), np.arange(101.0)
    tasks = {name: partitions(m, 0.01, rng) for name, m in (("up", merit), ("down", -merit))}
    arch, place, lead = transfer(tasks, "down")
    assert (arch, place) == (100, 101)
    assert lead.value == pytest.approx(-50, abs=0.05)


def write_joint(folder, rate_effect, momentum=(0.9,), unfinished=False):
    """The learning rate moves Dice by ± `rate_effect`, and the encoder by ± 0.01.

    With the momentum 0.97, the learning rate's effect is reversed.
    """
    grid = {"learning_rate": (0.1, 0.2), "momentum": momentum}
    grid |= {"weight_decay": (0.001,), "warp_probability": (0,)}
    space, rng = get_space("joint").with_grid(grid), np.random.default_rng(0)
    archs = space.architectures
    configs = pd.DataFrame(map(space.config, archs))
    merit = np.where(configs["learning_rate"] == 0.2, rate_effect, -rate_effect)
    merit = np.where(configs["momentum"] == 0.97, -merit, merit)
    merit = 0.7 + merit + np.where(configs["encoder"].isin(["vgg", "resnet"]), 0.01, -0.01)
    scores = merit[:, None] + rng.normal(0, 0.005, (len(archs), 30))
    if unfinished:
        scores[-1, -1] = np.nan
    samples = {"exhaustive": archs}
    return write_synthetic_table(folder, archs, scores, samples=samples, space="joint", grid=grid)


def test_a_variable_s_importance_is_its_share_of_the_signal(tmp_path):
    found = importances(write_joint(tmp_path, 0.02))
    shares = {name: float(text.partition("%")[0]) for name, text in found.items() if "%" in text}
    assert found["the two that interact most"] == "not clear"
    assert shares.pop("`learning_rate`") == pytest.approx(80, abs=1)
    assert shares.pop("`encoder`") == pytest.approx(20, abs=1)
    assert max(shares.values()) < 1


def test_two_variables_that_matter_only_together_are_named(tmp_path):
    *_, pair, share = importances(write_joint(tmp_path, 0.02, momentum=(0.9, 0.97))).values()
    assert pair == "`learning_rate` and `momentum`"
    assert float(share.partition("%")[0]) == pytest.approx(80, abs=1)


def test_the_best_configuration_is_given_in_its_parts(tmp_path):
    found = overview(write_joint(tmp_path, 0.02))
    assert (found["its `learning_rate`"], found["its `momentum`"]) == ("0.2", "0.9")
    assert re.fullmatch(r"`([nd][VR]-){2}u.-n.`", found["the best configuration's network"])


def test_only_finished_tables_of_one_space_are_compared(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_joint("up", 0.03)
    write_joint("down", -0.03)
    write_joint("other", 0.03, momentum=(0.7,))
    write_joint("growing", 0.03, unfinished=True)
    SCRIPT["main"](["up", "down", "other", "growing"])
    passed_over, *lines = capsys.readouterr().out.splitlines()
    assert passed_over.startswith("Passed over growing")
    assert not any("growing" in line for line in lines)
    (between,) = (line for line in lines if re.match(r"Spearman between \w+ and", line))
    assert between.startswith("Spearman between up and down: -0.")
    # The made-up curves rise in proportion to the final score.
    assert re.search(r"epoch 10, the same training( +1.00 \(1.00 to 1.00\)){2}", "\n".join(lines))


def test_a_space_whose_variables_depend_on_each_other_gets_the_other_figures(capsys):
    SCRIPT["main"](["hippocampus-core"])
    printed = capsys.readouterr().out
    assert "Importance of each variable\nLeft out." in printed
    assert re.search(r"epoch 10, the same training +0.16 ", printed)


def test_failed_trainings_are_counted_on_the_standard_replicates():
    rows = pd.read_parquet(ROOT / "tables/prostate-full/trainings")
    rows = rows.query("init_seed == order_seed == augment_seed == 5 * partition + fold < 30")
    failed = rows["status"] != "ok"
    found = failures(open_table("prostate-full"))
    assert failed.any()
    assert found["failed"] == f"{failed.mean():.3%} ({failed.sum():,})"
