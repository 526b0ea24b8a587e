"""The whole live experiment at a small budget, on trainings that are made up and take no time."""

import random
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import nasnoise_bench as nb
from nasnoise_bench.benchmark.tables.live import LiveTraining
from nasnoise_bench.benchmark.tables.records import read_records
from nasnoise_bench.replicates import replicate_of_run
from nasnoise_bench.report import Chart
from nasnoise_bench.space import get_space
from nasnoise_bench.store import locations, open_table
from nasnoise_bench.store.shards import RUNS
from nasnoise_bench.store.synthetic import write_synthetic_table
from nasnoise_bench.study import searches
from nasnoise_bench.study.experiment import Experiment, LiveSearch, run_live
from nasnoise_bench.study.pairs import all_pairs
from nasnoise_bench.study.replicate_scores import ReplicateScores
from nasnoise_bench.study.run import run_study
from nasnoise_bench.surrogate import regressions
from nasnoise_bench.surrogate.fitting import fit

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "docs/scripts/surrogate_runs.py"))
PLANNED = list(Experiment(4, 0, 60).searches())
DRAWN = get_space("full").sample_many(30, 7)
KEYS = ["algorithm", "setup", "landscape", "budget"]


def dice(arch, replicate):
    noise = random.Random(f"{arch} {replicate}").gauss(0, 0.02)
    return 0.6 + 0.01 * (arch.count("R") - arch.count("X")) + 0.002 * replicate + noise


def go_on(source, planned, stop_after=None):
    """Runs the searches, or as much as so many trainings allow. Returns what was trained."""
    trained = []

    def train(_, arch, replicates):
        if stop_after is not None and len(trained) >= stop_after:
            raise KeyboardInterrupt
        rows = []
        for each in replicates:
            score = dice(arch, each.number)
            trained.append((arch, each.number, score))
            scores = {"dice": score, "test_dice": score, "curve": (0.8 * score, 0.9 * score, score)}
            sizes = {"seconds": 1.0, "parameters": 1000, "flops": 10**6}
            rows.append(SimpleNamespace(arch=arch, replicate=each, **scores, **sizes))
        return rows

    with pytest.MonkeyPatch.context() as patch, nb.load(source, workers=1) as bench:
        patch.setattr(LiveTraining, "train", train)
        try:
            run_live(bench, planned)
        except KeyboardInterrupt:
            assert stop_after
    if trained:
        scores = pd.DataFrame(trained).pivot_table(2, 0, 1).reindex(columns=range(30))
        archs, folder = scores.index.tolist(), bench.table.write_folder
        write_synthetic_table(folder, archs, scores, samples={"search": archs}, space="full")
    return set(trained)


def start(folder):
    scores = [[dice(arch, replicate) for replicate in range(30)] for arch in DRAWN]
    write_synthetic_table(folder, DRAWN, scores, space="full")
    for name, score in ("nnunet", 0.9), ("unet-resnet18", 0.3):
        write_synthetic_table(folder, [name], score, samples={"baseline": [name]}, space="full")
    return folder


def study(folder, output=None):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Chart, "render", lambda *_: b"")
        return run_study(folder, output).results


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder, report = start(tmp_path_factory.mktemp("table")), tmp_path_factory.mktemp("study")
    trained = go_on(folder, PLANNED)
    runs, results = nb.load(folder).recorded_runs(), study(folder, report)
    return SimpleNamespace(**locals())


def test_every_answer_is_trained_on_the_replicates_that_its_run_never_saw(done):
    expected = [
        (one.searcher, one.setup, one.run, budget)
        for one in PLANNED
        for budget in (15, 30, 60, 120)
        if budget <= one.budget
    ]
    recorded = done.results["recorded"]
    assert sorted(recorded[KEYS].itertuples(index=False, name=None)) == sorted(expected)
    for row in recorded.itertuples():
        hidden = [(replicate_of_run(row.run) + 15 + step) % 30 for step in range(15)]
        assert row.independent_score == pytest.approx(sum(dice(row.arch, r) for r in hidden) / 15)


def test_each_claim_gets_an_interval_on_real_rows(done):
    findings = done.results["findings"].set_index("figure")
    assert set(findings["basis"]) == {"table"} and findings["low"].notna().all()
    scores = done.results["recorded"].set_index(KEYS)["independent_score"].sort_index()

    def mean(algorithms, setup, budget):
        return scores.loc[algorithms, setup, :, budget].mean()

    two, four = ["sagomea", "tpe"], ["gomea", "ls", "sagomea", "tpe"]
    expected = {
        "cv minus 1fold at 60, over four algorithms": mean(four, "cv", 60)
        - mean(four, "1fold", 60),
        "cv minus 1fold at 120, over sagomea and tpe": mean(two, "cv", 120)
        - mean(two, "1fold", 120),
        "tpe with 1fold, 120 minus 15": mean(["tpe"], "1fold", 120) - mean(["tpe"], "1fold", 15),
        "the networks that cv finds at 60, minus nnunet": mean(four, "cv", 60) - 0.9,
        "the networks that cv finds at 60, minus unet-resnet18": mean(four, "cv", 60) - 0.3,
    }
    for figure, value in expected.items():
        assert findings["value"][f"Independent score of {figure}"] == pytest.approx(value)
    assert findings.index.str.startswith("Search score of").sum() == 3 * 4


def test_bayes_is_shown_beside_the_others_and_changes_none_of_their_figures(done, tmp_path):
    scores = done.results["recorded"].groupby(["algorithm", "setup", "budget"])["test_score"].mean()
    leads = done.results["bayes"]
    assert len(leads) == 13 * 3 * 2
    for row in leads.itertuples():
        lead = scores["bayes", "3cv", row.budget] - scores[row.algorithm, row.setup, row.budget]
        assert row.value == pytest.approx(lead)
    assert "of bayes minus that of" in (done.report / "report.html").read_text("utf-8")

    go_on(start(tmp_path), [one for one in PLANNED if one.searcher != "bayes"])
    without = study(tmp_path)
    assert "bayes" not in without
    for name in "runs", "means", "tests", "baselines":
        pd.testing.assert_frame_equal(without[name], done.results[name])


def test_a_search_s_winners_are_not_judged_by_the_scores_that_chose_them(done):
    """Under 3cv, a winner has all 30 replicates, and half of them flatter it."""
    complete = nb.load(done.folder).standard.frame("dice").dropna().index
    won = {run.arch for run in done.runs if run.setup == "3cv" and run.algorithm != "bayes"}
    assert won < set(complete)
    # Only the searches that start from partition 3 never see the partitions that score the best.
    fair = {arch for run in done.runs if run.replicate == 15 for arch in run.held_out}
    assert set(done.results["best"]["among"]) == {len(DRAWN) + len(fair & set(complete))}
    assert searches.flattered(open_table(done.folder), done.runs, range(6)) > won


def test_winners_do_not_enter_the_pairs(done, tmp_path):
    before = all_pairs(ReplicateScores.of(open_table(start(tmp_path))))
    pd.testing.assert_frame_equal(done.results["all_pairs"], before)


@pytest.mark.parametrize(
    ("lacking", "landscapes"),
    [
        ("algorithm == 'bayes'", 4),
        ("landscape == 3 and setup == '1fold'", 3),
        # A search on one fold has one training under way, and is overtaken by later ones.
        ("landscape == 3 and setup != '3cv' or landscape == 2 and algorithm == 'ls'", 2),
        ("landscape > 1 or landscape == 1 and algorithm == 'ls' and setup == '1fold'", 0),
    ],
)
def test_an_unfinished_experiment_counts_only_its_whole_partitions(done, lacking, landscapes):
    rows = searches.comparable(done.results["recorded"].query(f"not ({lacking})"))
    assert len(rows) == landscapes * (7 * 3 + 6 * 4)
    assert set(rows["landscape"]) == set(range(landscapes))


def test_a_trial_run_does_not_narrow_the_experiment(done):
    recorded = done.results["recorded"]
    trial = recorded.query("landscape < 2").assign(seed=1, budget=lambda rows: rows["budget"] // 15)
    stray = recorded.query("landscape == 0 and algorithm == 'random'").assign(setup="1fold")
    assert len(searches.comparable(pd.concat([recorded, trial, stray]))) == 4 * (7 * 3 + 6 * 4)


def test_a_pilot_on_more_landscapes_does_not_replace_the_experiment(done):
    recorded = done.results["recorded"]
    pilot = recorded.query("setup == 'cv'").assign(seed=1, budget=lambda rows: rows["budget"] // 15)
    further = pilot.query("landscape == 0").assign(landscape=4)
    rows = searches.comparable(pd.concat([recorded, pilot, further]))
    assert (rows["seed"] == 0).sum() == 4 * (7 * 3 + 6 * 4)


def test_a_run_that_is_continued_later_changes_no_comparison(done, tmp_path):
    shutil.copytree(done.folder, folder := tmp_path / "table")
    go_on(folder, [LiveSearch("ls", "cv", 240, 0, 0), LiveSearch("tpe", "1fold", 240, 0, 1)])
    bench = nb.load(folder)
    recorded = searches.recorded_rows(bench.table, bench.recorded_runs())
    before, after = (
        searches.comparable(rows).set_index(KEYS)["arch"].sort_index()
        for rows in (done.results["recorded"], recorded)
    )
    assert 240 in set(recorded["budget"]) and after.equals(before)


def test_stops_on_fresh_machines_end_with_the_table_of_an_unbroken_run(
    done, tmp_path, monkeypatch, nasnoise
):
    kept = start(tmp_path / "shipped/table")
    monkeypatch.setattr(locations, "shipped_folder", lambda: kept.parent)
    monkeypatch.setenv("NASNOISE_HOME", str(home := tmp_path / "home"))
    stops = []
    for trainings in len(done.trained) // 3, len(done.trained) // 3, None:
        stops.append(go_on("table", PLANNED, trainings))
        assert nasnoise("tables", "merge", *home.glob("tables/table-*"), "-o", kept).code == 0
        shutil.rmtree(home)
    assert all(stops) and sum(map(len, stops)) == len(done.trained)
    assert nasnoise("tables", "compact", kept).code == 0
    table, unbroken = open_table(kept), open_table(done.folder)
    assert len(table.shards(RUNS).paths()) == 1 and read_records(table) == read_records(unbroken)
    assert table.content_hash() == unbroken.content_hash()
    assert table.planned_samples() == unbroken.planned_samples()


def test_a_run_that_paused_trainings_replays(tmp_path):
    trained = go_on(start(tmp_path), [LiveSearch("hyperband", "3cv", 62, 0, 1)])
    [run] = nb.load(tmp_path).recorded_runs()
    assert (run.trajectory.trainings % 1).any() and run.trainings < run.sources["table"]
    assert set(run.trajectory.archs) == {arch for arch, *_ in trained}
    assert searches.recorded_rows(open_table(tmp_path), [run])["budget"].tolist() == [15, 31, 62]


def test_a_surrogate_is_validated_on_runs_that_it_has_not_seen(done, monkeypatch):
    monkeypatch.setattr(regressions, "_TREES", 20)
    learnt, validate = [], SCRIPT["validate_on_runs"]

    def watched(rows):
        learnt.append(set(rows.archs))
        return fit(rows)

    monkeypatch.setitem(validate.__globals__, "fit", watched)
    found = validate(open_table(done.folder))
    assert len(learnt) == 4
    for run in done.runs:
        knows = [bool(archs.intersection(run.trajectory.archs)) for archs in learnt]
        assert knows == [partition != run.run for partition in range(4)]
    # Merit is linear in the features, and the noise is normal with an SD of 0.02.
    assert found["mean error of one training"].value == pytest.approx(0.016, abs=0.002)
    assert found["share inside the 90% intervals"].value == pytest.approx(0.9, abs=0.04)
    assert found["top 20%: the surrogate's lead"].value > 0
    means = done.results["runs"].query("budget == 60")
    means = means.pivot_table("search_score", "algorithm", "setup")
    real, simulated = (
        found[f"spread of the searchers' search_score, {side}"] for side in ("real", "simulated")
    )
    assert real == pytest.approx((means.max() - means.min()).mean()) and simulated != real


def test_searchers_twice_as_far_apart_give_a_ratio_of_two(done):
    real = done.results["runs"].query("budget == 60")
    wider = real.assign(search_score=2 * real["search_score"] + real["landscape"])
    ratio = SCRIPT["spread_ratio"](wider, real, "search_score")
    assert (ratio.value, ratio.low, ratio.high) == pytest.approx((2, 2, 2))
