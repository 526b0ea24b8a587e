import html
import json
import math
import shutil
import threading
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import nasnoise_bench as nb
from nasnoise_bench.experiments import steps
from nasnoise_bench.formats import load_results
from nasnoise_bench.report import Chart, Page, Section
from nasnoise_bench.report.sections import seeds
from nasnoise_bench.search import trajectory_frame
from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table
from nasnoise_bench.study import folder as folder_module
from nasnoise_bench.study.findings import verdict
from nasnoise_bench.study.folder import StudyFolder
from nasnoise_bench.study.noise import Noise
from nasnoise_bench.study.pairs import paired_shares
from nasnoise_bench.study.run import run_study


def test_rank_correlations_are_those_of_equal_signal_and_noise(world):
    assert not world.study.skipped
    whole = world.results["ranks"].query("among == 'all'").set_index("across")["value"]
    expected = 6 / math.pi * math.asin(0.5 / 2)
    assert whole.to_dict() == pytest.approx(
        dict.fromkeys(["seed", "split", "split and seed"], expected), abs=0.06
    )
    winners = world.results["winners"].query("cells == 'standard'")
    assert sorted(winners["arch"]) == sorted(world.archs[i] for i in world.scores.argmax(axis=0))


@pytest.mark.parametrize(
    ("algorithm", "setup"),
    [("sagomea", "cv"), ("tpe", "1fold"), ("gomea", "3cv")],
)
def test_a_row_is_the_run_at_its_budget(world, algorithm, setup):
    rows = world.results["runs"].query("algorithm == @algorithm and setup == @setup")
    rows = rows[rows["budget"] == 375]
    runs = nb.replay(world.folder, algorithm, setup, "T", 6)
    for name in "arch", "search_score", "independent_score", "test_score":
        assert rows[name].tolist() == [getattr(run, name) for run in runs]
    best = world.scores[:, 15:].mean(axis=1).max()
    assert rows["regret"].iloc[0] == pytest.approx(best - runs[0].independent_score)
    (expected,) = nb.analysis.overtuning(trajectory_frame(runs)).searchers
    found = world.results["overtuning"].set_index(["algorithm", "setup", "budget"])
    assert found.loc[algorithm, setup, 375].tolist() == pytest.approx(
        [*vars(expected.overtuning).values(), expected.median_relative]
    )


def test_one_fold_exhausts_the_space(world):
    last = world.results["means"].query("budget == 3000 and algorithm == 'random'")
    values = last.set_index(["score", "setup"])["value"]
    assert values["visited"].to_dict() == pytest.approx(
        {"1fold": 1, "cv": 600 / 2275, "3cv": 200 / 2275}
    )
    runs = world.results["runs"].query("budget == 3000 and setup == '1fold'")
    assert set(runs.query("run == 0")["arch"]) == {world.archs[world.scores[:, 0].argmax()]}


def test_comparisons_are_plain_differences_of_means(world):
    runs, results = world.results["runs"], world.results
    for score in "search_score", "independent_score", "test_score", "regret":
        np.testing.assert_allclose(
            runs.filter(like=f"{score}_").mean(axis=1), runs[score], atol=1e-12
        )
    mean = runs.groupby(["algorithm", "setup", "budget"])["independent_score"].mean()
    for row in results["means"].query("score == 'independent_score'").itertuples():
        assert row.value == pytest.approx(mean[row.algorithm, row.setup, row.budget])
    for row in (
        results["tests"].query("within == 'cv' and score == 'independent_score'").itertuples()
    ):
        assert row.value == pytest.approx(
            mean[row.a, "cv", row.budget] - mean[row.b, "cv", row.budget]
        )
    found = results["findings"].set_index("figure")["value"]
    fall = mean["tpe", "1fold", 3000] - mean["tpe", "1fold", 375]
    assert found["Independent score of tpe with 1fold, 8T minus T"] == pytest.approx(fall)
    ours = runs.query("setup == '1fold' and budget == 225").groupby("algorithm")["search_score"]
    lead = ours.mean()["sagomea"] - ours.mean()["tpe"]
    claim = "Search score of sagomea minus tpe; 1fold, 225 evaluations"
    assert found[claim] == pytest.approx(lead)
    assert found["Independent score of cv minus 1fold at 8T, over four algorithms"] > 0


@pytest.mark.parametrize(("wins", "clear"), [(0, False), (4, False), (7, True)])
def test_a_paired_share_is_clear_where_the_exact_test_is(wins, clear):
    assert (wins > 0 and stats.binomtest(wins, wins).pvalue < 0.05) == clear
    assert (paired_shares(pd.Series([1] * wins + [0] * (30 - wins)))["low"] > 0) == clear


def test_the_pair_experiment_gives_the_normal_probabilities(world):
    pair = world.results["one_pair"]
    assert [pair["better"][0], pair["worse"][0]] == world.pair
    for setup, trainings in {"1fold": 1, "cv": 5, "3cv": 15}.items():
        leads = pair["lead"][pair["setup"] == setup]
        assert len(leads) == leads.nunique() == 30
        assert leads.std() == pytest.approx(0.01 * math.sqrt(2 / trainings), rel=0.3)
        # A gap that 15 trainings measured is shrunk by 15/16, and adds its own uncertainty.
        right = stats.norm.cdf(15 / 16 / math.sqrt(2 / trainings + 2 / 16))
        shares = world.results["all_pairs"].query("setup == @setup")["share"]
        assert shares.mean() == pytest.approx(right, abs=0.03)


def test_sources_and_baselines_get_the_true_verdicts(world):
    verdicts = world.results["findings"].set_index("figure")["verdict"]
    assert verdicts["SD from the initialisation alone, over that from the split"] == "holds"
    assert verdicts["Dice of the best configuration minus nnunet"] == "does not hold"
    assert verdicts["Dice of the best configuration minus unet-resnet18"] == "undecided"  # one cv
    assert set(world.results["findings"]["basis"]) == {"table"}
    first = world.results["best"].iloc[0]
    assert first["network"] == world.archs[world.scores[:, 15:].mean(axis=1).argmax()]
    assert first["value"] == pytest.approx(
        world.scores[world.archs.index(first["network"]), :15].mean()
    )


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1, 2, "holds"),
        (-1, 2, "undecided"),
        (-2, -1, "does not hold"),
        (0, 0, "does not hold"),
        (math.nan, math.nan, "undecided"),
    ],
)
def test_a_verdict_needs_the_whole_interval(low, high, expected):
    assert verdict((0, math.inf), low, high) == expected


def test_a_stopped_study_goes_on_to_the_same_numbers(world, tmp_path, nasnoise, monkeypatch):
    folder = shutil.copytree(world.study.folder, tmp_path / "study")
    lost = min((folder / "steps").iterdir())
    [stopped] = pd.read_parquet(lost)[["algorithm", "setup"]].value_counts().index
    for name in f"steps/{lost.stem}", "all_pairs", "means", "findings":
        (folder / f"{name}.parquet").unlink()
    (folder / "report.html").unlink()
    replayed = []

    def replay(bench, *arguments, **options):
        replayed.append((arguments[0].name, arguments[1]))
        return nb.replay(bench, *arguments, **options)

    monkeypatch.setattr(steps, "replay", replay)
    command = ["study", world.folder, "-o", folder, "--runs", 6, "--workers", 1]
    assert len(nasnoise(*command, "--json").json["findings"]) == len(world.results["findings"])
    assert replayed == [stopped]
    for name, frame in world.results.items():
        pd.testing.assert_frame_equal(pd.read_parquet(folder / f"{name}.parquet"), frame)
    assert (folder / "report.html").read_text() == (world.study.folder / "report.html").read_text()

    assert "whose seed is 0, not 1" in nasnoise(*command, "--seed", 1).err
    StudyFolder(tmp_path / "other", {}).step("best", lambda: world.results["best"])
    shutil.copy(tmp_path / "other/best.parquet", folder)
    assert "best.parquet was made from another table" in nasnoise(*command).err
    (folder / "ranks.parquet").write_text("cut")
    refused = nasnoise(*command)
    assert refused.code == 2 and "ranks.parquet is damaged" in refused.err


def test_the_report_compares_algorithms_on_the_independent_score(world):
    tests = world.results["tests"].query("within == '1fold' and score == 'independent_score'")
    report = (world.study.folder / "report.html").read_text().replace("\N{NO-BREAK SPACE}", " ")
    compared = tests[tests["budget"] == 225]
    assert len(compared) == 10
    for test in compared.itertuples():
        assert f"{test.a} minus {test.b}" in report
        assert f"{test.value:.4f} [{test.low:.4f}, {test.high:.4f}]".replace("-", "−") in report


def test_the_report_shares_its_sections_with_the_noise_report(world):
    report = (world.study.folder / "report.html").read_text()
    ranks = nb.analysis.rank_correlation(load_results(world.folder).frame)
    assert html.escape(ranks.summary, quote=False) in report
    assert "Spearman, with crossed seeds" in report and seeds.TITLE in report
    assert world.results["false_alarms"]["architectures"].iloc[0] == len(world.archs[::8])


def test_a_failed_report_leaves_the_earlier_results(world, tmp_path):
    folder = shutil.copytree(world.study.folder, tmp_path / "study")
    identity = json.loads((folder / "study.json").read_text())
    del identity["version"]
    before = {file: file.read_bytes() for file in folder.glob("*.*")}
    page = Page("Study", [Section("?", "!", charts=[Chart("broken", lambda ax: 1 / 0)])])
    with pytest.raises(ZeroDivisionError):
        StudyFolder(folder, identity).finish({"means": pd.DataFrame({"value": [0]})}, page)
    assert {file: file.read_bytes() for file in folder.glob("*.*")} == before


def test_a_folder_with_other_files_is_left_alone(world, tmp_path, nasnoise):
    (tmp_path / "report.html").write_text("mine")
    refused = nasnoise("study", world.folder, "-o", tmp_path)
    assert refused.code == 2 and "holds no study" in refused.err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr(Chart, "render", lambda *_: b"")


@pytest.mark.parametrize("replicates", [1, 30])
def test_a_small_table_gets_what_it_can_answer_and_the_reasons(tmp_path, replicates, undrawn):
    scores = np.random.default_rng(0).normal(0.8, 0.02, (40, 30))
    scores[:, replicates:] = np.nan
    write_synthetic_table(tmp_path / "table", get_space("core").sample_many(40), scores)
    study = run_study(tmp_path / "table", tmp_path / "study")
    assert ("ranks" in study.results) == (replicates > 1)
    assert "surrogate fit" in study.skipped["runs"]
    assert "surrogate fit" in (tmp_path / "study/report.html").read_text()


def test_a_study_s_two_threads_leave_the_user_s_warnings_alone(world, tmp_path, monkeypatch):
    entered, overlapped, left = (threading.Event() for _ in range(3))

    # Both threads save and restore the warning filters, as pandas does. The search saves them
    # while the statistic has changed them, and so restores the changed ones.
    def statistic(_):
        with warnings.catch_warnings(action="ignore"):
            entered.set()
            overlapped.wait(60)
        left.set()
        raise nb.InputError("Left out.")

    def search(*_):
        entered.wait(60)
        with warnings.catch_warnings():
            overlapped.set()
            left.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(Noise, "ranks", statistic)
    monkeypatch.setattr(steps.Step, "run", search)
    filters = list(warnings.filters)
    with pytest.raises(KeyboardInterrupt):
        run_study(world.folder, None, workers=2)
    assert left.is_set() and warnings.filters == filters


@pytest.mark.parametrize("earlier", ["0.2.0", "0.3.0"])
def test_the_steps_of_another_version_are_computed_anew(tmp_path, monkeypatch, undrawn, earlier):
    table, folder = tmp_path / "table", tmp_path / "study"
    write_synthetic_table(table, get_space("core").sample_many(20))
    monkeypatch.setattr(folder_module, "version", lambda _: earlier)
    first = run_study(table, folder)
    identity = json.loads((folder / "study.json").read_text())
    del identity["version"]
    outdated = first.results["best"].assign(value=-1.0)
    assert "one_pair" in first.skipped
    for name in "best", "one_pair":
        (file := folder / f"{name}.parquet").unlink(missing_ok=True)
        StudyFolder(folder, identity).step(name, lambda: outdated)
        if earlier == "0.2.0":  # Its files record neither an identity nor a version.
            outdated.to_parquet(file)

    monkeypatch.setattr(folder_module, "version", lambda _: "9.0")
    second = run_study(table, folder)
    pd.testing.assert_frame_equal(second.results["best"], first.results["best"])
    assert second.skipped == first.skipped and not (folder / "one_pair.parquet").exists()
    assert json.loads((folder / "study.json").read_text())["version"] == "9.0"
    assert len(StudyFolder(folder, identity).step("best", lambda: 1 / 0))


def test_what_rests_on_a_surrogate_is_set_apart(tmp_path, nasnoise, undrawn):
    write_synthetic_table(tmp_path / "table", get_space("full").sample_many(40), space="full")
    assert nasnoise("surrogate", "fit", tmp_path / "table").code == 0
    findings = run_study(tmp_path / "table", tmp_path / "study", runs=6).results["findings"]
    of_searches = findings["figure"].str.contains(" score ")
    assert of_searches.any() and (of_searches == (findings["basis"] == "surrogate")).all()
    assert "an indication only" in (tmp_path / "study/report.html").read_text()
