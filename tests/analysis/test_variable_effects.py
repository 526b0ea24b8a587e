"""`pytest -m slow -s` prints how often the intervals hold the truth."""

from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nasnoise_bench import InputError
from nasnoise_bench.analysis import Estimate, variable_effects

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SHAPE = {"rate": 5, "block": 4, "decay": 3, "idle": 4, "width": 5}
CODES = np.indices(SHAPE.values()).reshape(len(SHAPE), -1)
GRID = pd.DataFrame(dict(zip(SHAPE, CODES, strict=True)))
# `idle` does nothing, and the best rate depends on the block.
TRUE = GRID.eval("-(rate - 1.5 - block / 3) ** 2 / 2 + block / 2 + decay / 4 + rate * width / 6")


def true_effects(name):
    return TRUE.groupby(GRID[name]).mean() - TRUE.mean()


def true_share(name):
    return np.mean(true_effects(name) ** 2) / TRUE.var(ddof=0)


def results(rng, configs=GRID.index, seeds=5, noise=1.0, shared=0.0, keep=1.0):
    """Poor configurations are the noisiest. With `shared`, each seed favours some values."""
    config, seed = np.repeat(configs, seeds), np.tile(np.arange(seeds), len(configs))
    spread = noise * (1.5 - TRUE.rank(pct=True).to_numpy())[config]
    score = TRUE.to_numpy()[config] + rng.normal(0, 3, seeds)[seed] + rng.normal(0, spread)
    for codes in CODES:
        score += rng.normal(0, shared, (seeds, 5))[seed, codes[config]]
    frame = pd.DataFrame({"config": config, "seed": seed, "score": score})
    return frame[rng.random(len(frame)) < keep]


def sample(rng, size, odds=None):
    chances = None if odds is None else (odds := GRID.eval(odds)) / odds.sum()
    return rng.choice(len(GRID), size, replace=False, p=chances)


DESIGNS = {
    "the grid": lambda rng: results(rng),
    "the grid, much noise": lambda rng: results(rng, seeds=3, noise=3),
    "the grid, seeds that favour values": lambda rng: results(rng, seeds=6, shared=0.2),
    "the grid, ragged": lambda rng: results(rng, seeds=4, keep=0.5),
    "half of the grid": lambda rng: results(rng, sample(rng, 600)),
    "a sample of 100": lambda rng: results(rng, sample(rng, 100), seeds=3),
    "an uneven sample": lambda rng: results(rng, sample(rng, 200, "1.0 + rate")),
    "a sample that favours good ones": lambda rng: results(rng, sample(rng, 300, "1.3 ** @TRUE")),
    "two drawn together": lambda rng: results(rng, sample(rng, 400, "1.0 + 8 * (rate == idle)")),
}


def covered(found):
    shares = [variable.importance.covers(true_share(variable.name)) for variable in found.variables]
    effects = [
        value.effect.covers(true_effects(variable.name)[int(value.value)])
        for variable in found.variables
        for value in variable.values
    ]
    rest = found.interactions.covers(1 - sum(map(true_share, SHAPE)))
    return {"importance": np.mean(shares), "effects": np.mean(effects), "interactions": rest}


def coverage(rng, design, trials):
    rows = []
    for _ in range(trials):
        with suppress(InputError):
            rows.append(covered(variable_effects(DESIGNS[design](rng), GRID)))
    assert len(rows) >= 0.97 * trials
    return pd.DataFrame(rows).mean()


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover_92_percent_or_more(rng, design):
    shares = coverage(rng, design, 300)
    print(f"\n{design}:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
    assert shares.min() >= 0.92


@pytest.mark.parametrize("design", ["the grid, seeds that favour values", "two drawn together"])
def test_intervals_mostly_cover(rng, design):
    assert coverage(rng, design, 12)[["importance", "effects"]].min() >= 0.85


@pytest.mark.parametrize("minimize", [False, True])
def test_a_grid_without_noise_gives_the_definition(rng, minimize):
    found = variable_effects(results(rng, noise=0), GRID, minimize=minimize)
    for name in SHAPE:
        effects, share = true_effects(name), found[name].importance
        assert [value.effect.value for value in found[name].values] == pytest.approx(list(effects))
        assert (share.low, share.high) == pytest.approx([true_share(name)] * 2, abs=1e-6)
    assert found["rate"].best == str(true_effects("rate").agg("idxmin" if minimize else "idxmax"))
    assert [variable.name for variable in found.variables] == sorted(SHAPE, key=true_share)[::-1]


def test_noise_does_not_dilute_the_importance(rng):
    frame = results(rng, seeds=10, noise=4)
    means = frame.groupby("config")["score"].mean()
    naive = means.groupby(GRID["rate"]).mean().var(ddof=0) / means.var(ddof=0)
    found = variable_effects(frame, GRID)["rate"].importance
    assert naive < found.low < true_share("rate") < found.high


def test_an_effect_s_interval_is_student_s_over_partitions_that_favour_values(rng):
    frame = results(rng, seeds=6, noise=0, shared=0.3).rename(columns={"seed": "partition"})
    folds = pd.concat(frame.assign(split=fold) for fold in range(5))
    by_rate = frame.pivot_table("score", "partition", frame["config"].map(GRID["rate"]))
    expected = stats.ttest_1samp(by_rate[0] - by_rate.mean(axis=1), 0).confidence_interval()
    found = variable_effects(folds, GRID)["rate"].values[0].effect
    assert (found.low, found.high) == pytest.approx(expected, rel=1e-3)


def test_a_variable_that_only_follows_another_is_joined_to_it(rng):
    variables = GRID.assign(warmup=np.where(GRID["rate"] > 2, "long", ""))
    found = variable_effects(results(rng, noise=0), variables)["rate + warmup"]
    assert found.importance.value == pytest.approx(true_share("rate"))
    assert [value.value for value in found.values[2:4]] == ["2, unset", "3, long"]


def test_a_variable_that_another_switches_off_keeps_its_own_effect(rng):
    on = GRID["block"] > 1
    true = GRID["rate"] + on * (GRID["width"] - 2)
    variables = GRID.assign(width=GRID["width"].astype(str).where(on, ""))
    frame = results(rng, noise=0)
    found = variable_effects(frame.assign(score=true.to_numpy()[frame["config"]]), variables)
    assert found["width"].importance.covers(true.groupby(GRID["width"]).mean().var(ddof=0) / 3)
    assert found["width"].values[4].effect.value == pytest.approx(1, abs=0.1)
    assert [value.configs for value in found["width"].values] == [120] * 5


def test_numbers_that_never_recur_are_cut_into_ranges(rng):
    variables = GRID.assign(rate=GRID["rate"] + rng.uniform(0, 0.5, len(GRID)))
    found = variable_effects(results(rng, noise=0), variables)
    assert found["rate"].importance.value == pytest.approx(true_share("rate"), abs=0.005)
    assert found["rate"].values[2].value == "2 to 2.5"


def test_a_value_that_makes_runs_fail_is_not_the_best(rng):
    frame = results(rng)
    best = variable_effects(frame, GRID)["rate"].best
    frame.loc[(frame["config"].map(GRID["rate"]) == int(best)) & (frame["seed"] > 1), "score"] = (
        None
    )
    found = variable_effects(frame, GRID)
    assert min(found["rate"].values, key=lambda value: value.effect.value).value == best
    assert "720 failed runs" in found.notes[0]


@pytest.mark.parametrize("kept", ["seed == 0", "seed == 0 or config < 240"])
def test_without_fair_repeats_the_figures_are_those_of_single_runs(rng, kept):
    frame = results(rng).query(kept)
    found, scores = variable_effects(frame, GRID), frame.query("seed == 0")["score"].to_numpy()
    assert not found.noise_removed and "Interactions and noise" in found.summary
    by_rate = pd.Series(scores).groupby(GRID["rate"]).mean()
    effects = [value.effect for value in found["rate"].values]
    assert [effect.value for effect in effects] == pytest.approx(list(by_rate - by_rate.mean()))
    assert all(map(Estimate.covers, effects, true_effects("rate")))
    share = by_rate.var(ddof=0) / scores.var()
    assert found["rate"].importance.value == pytest.approx(share, abs=0.005)


def test_a_baseline_is_left_out(rng):
    frame = results(rng)
    baseline = pd.DataFrame({"config": "unet", "seed": range(5), "score": 99})
    found = variable_effects(pd.concat([frame, baseline]), GRID)
    assert found.variables == variable_effects(frame, GRID).variables
    assert found.notes == ("Left out, for lack of variables: 1 configuration.",)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda rng: results(rng, sample(rng, 18)), "too few"),
        (lambda rng: results(rng).assign(score=0.5), "no more than their noise"),
        (lambda rng: results(rng, [0]), "0 variables vary"),
        (lambda rng: results(rng, noise=100), "no more than their noise"),
        (lambda rng: results(rng).eval("config = config + 5000"), "none of the configurations"),
    ],
)
def test_designs_that_cannot_tell_the_effects_are_refused(rng, make, cause):
    with pytest.raises(InputError, match=cause):
        variable_effects(make(rng), GRID)


@pytest.mark.parametrize(
    "chosen", [TRUE.nlargest(300).index, GRID.query("(rate + block) % 5 == width").index]
)
def test_an_optimiser_s_choices_and_a_fractional_design_are_refused(rng, chosen):
    with pytest.raises(InputError, match="not set independently"):
        variable_effects(results(rng, chosen), GRID[["rate", "block", "width"]])


def true_pair(first, second):
    return TRUE.groupby([GRID[first], GRID[second]]).mean().unstack() - TRUE.mean()


def test_the_strongest_interaction_of_a_grid_without_noise_is_its_definition(rng):
    pair = variable_effects(results(rng, noise=0), GRID).strongest_interaction
    gains = {
        (a, b): np.mean(true_pair(a, b).to_numpy() ** 2) / TRUE.var(ddof=0)
        - (true_share(a) + true_share(b))
        for a, b in combinations(SHAPE, 2)
    }
    assert pair.names == max(gains, key=gains.get) == ("rate", "block")
    assert pair.apart.value == pytest.approx(true_share("rate") + true_share("block"))
    assert pair.together.value - pair.apart.value == pytest.approx(gains[pair.names])
    effects = [[effect.value for effect in row] for row in pair.effects]
    np.testing.assert_allclose(effects, true_pair(*pair.names), atol=1e-9)


def test_an_interaction_s_effects_follow_its_names_in_any_order_of_the_columns(rng):
    frame = results(rng, noise=0)
    found = variable_effects(frame, GRID[GRID.columns[::-1]]).strongest_interaction
    assert found.names == ("rate", "block")
    assert found.effects[4][0].value == pytest.approx(true_pair("rate", "block").loc[4, 0])


def without_interactions(frame):
    additive = sum(true_effects(name).to_numpy()[GRID[name]] for name in SHAPE)
    return frame.assign(score=frame["score"] + (additive - TRUE.to_numpy())[frame["config"]])


def test_variables_that_only_add_up_have_no_strongest_interaction(rng):
    found = variable_effects(without_interactions(results(rng, noise=0)), GRID)
    assert found.strongest_interaction is None and "interact most" not in found.summary


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_chance_rarely_names_an_interaction(rng, design):
    named = []
    for _ in range(60):
        with suppress(InputError):
            found = variable_effects(without_interactions(DESIGNS[design](rng)), GRID)
            named.append(found.strongest_interaction is not None)
    assert len(named) >= 55 and np.mean(named) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("design", ["the grid, seeds that favour values", "half of the grid"])
def test_the_intervals_of_a_named_interaction_cover_92_percent_or_more(rng, design):
    found = (variable_effects(DESIGNS[design](rng), GRID) for _ in range(300))
    pairs = [each.strongest_interaction for each in found if each.strongest_interaction]
    assert len(pairs) > 200 and {pair.names for pair in pairs} == {("rate", "block")}
    true = true_pair("rate", "block").to_numpy()
    share = np.mean([pair.together.covers(np.mean(true**2) / TRUE.var(ddof=0)) for pair in pairs])
    effects = np.mean([np.vectorize(Estimate.covers)(pair.effects, true) for pair in pairs])
    print(f"\n{design}: together {share:.1%}, effects {effects:.1%}")
    assert min(share, effects) >= 0.92
