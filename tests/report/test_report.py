import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nasnoise_bench import analysis
from nasnoise_bench.formats import Results, load_results
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.report import build_report
from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def prose(page):
    return re.sub(r"<style>.*</style>|<img [^>]*>", "", page.html(), flags=re.DOTALL)


def test_the_findings_are_those_of_the_analysis(make_runs):
    frame = make_runs(noise=0.1)
    page = build_report(Results(frame, minimize=True), top=0.5, select="own", gap=0.03)
    assert [section.finding for section in page.sections[1:]] == [
        analysis.rank_correlation(frame, top=0.5, select="own", minimize=True).summary,
        analysis.variance_components(frame).summary,
        analysis.setup_reliability(frame).summary,
        analysis.compare(frame, "c00000", "c00001", minimize=True).summary,
        analysis.plan(frame, 0.03, top=0.5, minimize=True).summary
        + " This holds within the top 50%.",
    ]


def test_one_high_run_does_not_make_the_default_pair(make_runs):
    frame = make_runs(list("abcd"), noise=0.1).query("config != 'd' or seed == 0")
    assert build_report(Results(frame)).sections[4].finding.startswith("c beats b")


def test_a_copy_of_the_best_is_not_its_rival(make_runs):
    frame = make_runs(list("abcd"), noise=0.1)
    frame.loc[frame["config"] == "c", "score"] = frame["score"][-4:].to_numpy()
    assert build_report(Results(frame)).sections[4].finding.startswith("c beats b")


THIN = {
    "one configuration": (lambda runs: runs(1, 20), "only one configuration"),
    "one run": (lambda runs: runs(1, 1), "has one result"),
    "one replicate": (lambda runs: runs(30, 1), "has one result"),
    "two configurations": (lambda runs: runs(2, 2), "share 4 configurations"),
    "constant": (lambda runs: runs().assign(score=0.5), "Every score is 0.5"),
    "copied seeds": (lambda runs: runs(8, noise=0), "exactly alike"),
    "all failed": (lambda runs: runs().assign(score=np.nan), "No run has a score"),
    "one repeated": (lambda runs: runs().query("seed == 0 or config == 'c00000'"), "Only one"),
    "ragged": (lambda runs: runs().sample(frac=0.6, random_state=0), "are absent"),
}


@pytest.mark.parametrize("case", THIN)
def test_thin_results_are_explained(make_runs, case):
    make, reason = THIN[case]
    text = prose(build_report(Results(make(make_runs))))
    assert reason in text
    assert not re.search(r"\b(nan|inf|None)\b", text)


@pytest.mark.parametrize("finished", [1, 7, 50, 140])
def test_an_unfinished_table(tmp_path, finished):
    scores = np.random.default_rng(0).uniform(0.7, 0.9, 30 * 20)
    scores[finished:] = np.nan
    archs = get_space("core").architectures[:20]
    write_synthetic_table(tmp_path / "table", archs, scores.reshape(30, 20).T)
    page = build_report(load_results(tmp_path / "table"))
    assert page.sections[0].finding.startswith(f"{finished} run")
    assert page.sections[1].answered == (finished > 20)
    assert not re.search(r"\b(nan|inf|None)\b", prose(page))


def test_one_configuration_is_not_sent_to_another_command(make_runs):
    assert "nasnoise" not in prose(build_report(Results(make_runs(1, 20))))


def test_one_replicate_claims_neither_noise_nor_completeness(make_runs):
    overview = build_report(Results(make_runs(30, 1))).sections[0]
    assert overview.finding.endswith("All of those have a result.")
    assert "Without repeats" in overview.charts[0].caption


def test_a_half_finished_fold(tmp_path):
    scores = np.random.default_rng(0).uniform(0.7, 0.9, (20, 3))
    scores[8:, 2] = np.nan
    replicates = list(map(Replicate.standard, range(3)))
    write_synthetic_table(
        tmp_path, get_space("core").architectures[:20], scores, replicates=replicates
    )
    page = build_report(load_results(tmp_path))
    overview, ranking, _, reliability, *rest = page.sections
    [curves] = [section for section in rest if section.title == "How does training go?"]
    assert "the fullest has 3 of its 5 folds" in page.introduction[-1]
    assert "so the curves do not end in it" in curves.charts[0].caption
    assert "replicates, 12 runs are absent" in overview.finding
    winners = ranking.listings[1]
    assert [row[-1] for row in (winners.header, *winners.rows)] == [
        "Configurations",
        "20",
        "20",
        "8",
    ]
    assert reliability.finding.endswith("projected, not measured.")


def test_collapsed_runs_are_counted(make_runs):
    results = Results(make_runs(5, 2))
    status = pd.DataFrame({"status": ["collapsed", "diverged", *["ok"] * 8]})
    page = build_report(replace(results, parts={"measurements": lambda: status}))
    assert "2 runs collapsed or diverged" in page.sections[0].finding


def test_crossed_cells_give_the_figures_of_the_commands(nasnoise, tmp_path):
    archs, folder = get_space("core").architectures[:12], tmp_path / "table"
    cells = [Replicate.of_split(0, fold, seed) for fold in range(5) for seed in range(3)]
    write_synthetic_table(folder, archs, replicates=cells + list(map(Replicate.standard, (3, 4))))
    found = nasnoise("report", folder, "-o", tmp_path / "r.html", "--gap", 0.005, "--json").json
    plan = nasnoise("noise", "plan", folder, "--gap", 0.005, "--json").json
    assert plan["buy"]
    assert found["sections"][5]["finding"] == plan["summary"]
    page = (tmp_path / "r.html").read_text()
    variance = nasnoise("noise", "variance", folder, "--json").json
    assert found["sections"][6]["finding"] == variance["false_alarms"]["summary"]
    for part in variance["crossed"]["components"]:
        assert re.search(f">{part['name']}</th><td>[^<]*</td><td>{part['share']:.1%}", page)


def test_a_table_gets_every_plot(nasnoise, tmp_path):
    archs, folder = get_space("core").architectures[:21], tmp_path / "table"
    write_synthetic_table(folder, archs[:20])
    write_synthetic_table(folder, archs[20:], samples={"top": archs[20:]}, seed=1)
    alone = [Replicate(0, 0, seed, 0, 0) for seed in range(1, 5)]
    alone += [Replicate(0, fold, 0, 0, 0) for fold in range(1, 5)]
    write_synthetic_table(folder, archs[:3], replicates=alone, samples={})
    options = "--plots", tmp_path / "plots", "--format", "pdf", "--compare", archs[20], archs[5]
    found = nasnoise("report", folder, "-o", tmp_path / "r.html", *options, "--json").json
    assert all(section["answered"] for section in found["sections"])
    assert found["sections"][4]["finding"].startswith(f"{archs[20]} beats {archs[5]}")
    assert sorted(found["plots"]) == sorted(map(str, (tmp_path / "plots").glob("*.pdf")))
    assert {file.stem for file in (tmp_path / "plots").iterdir()} == {
        *("scores", "replicates", "replicates-top", "top-correlation", "variance", "sources"),
        *("reliability", "pair", "win-probability", "setup-agreement", "learning-curves", "cases"),
        *("case-leads", "importance", "effects-1", "effects-2"),
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--top", "2"], "top fraction"),
        (["--select", "best"], "no rule"),
        (["--gap", "0"], "no gap"),
        (["--compare", "c00001", "absent"], "'absent'"),
        (["--compare", "c00001", "c00001"], "two different"),
        (["--format", "png"], "svg or pdf"),
        (["--search", "absent"], "no search.json"),
        (["--plots", "runs.csv"], "not a folder"),
        (["other.csv"], "no such file"),
        (["-o", "runs.csv"], "End it in .html"),
    ],
)
def test_bad_options_write_nothing(nasnoise, make_runs, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs.csv").write_text(content := make_runs().to_csv(index=False))
    outcome = nasnoise("report", "runs.csv", *options)
    assert outcome.code == 2
    assert cause in outcome.err
    assert [file.read_text() for file in tmp_path.iterdir()] == [content]


def test_real_results_give_the_reference_figures(real_data):
    source = real_data / "results" / "nas-bench-macro" / "nas-bench-macro_cifar10.json"
    rows = build_report(load_results(source)).sections[1].listings[0].rows
    spearman = [float(row[1].split()[0]) for row in rows]
    assert spearman == pytest.approx([0.9794, 0.6575, 0.6238, 0.5684], abs=0.001)


def test_each_variable_of_a_sweep_gets_its_plot(make_runs, tmp_path, ax):
    runs = make_runs(24, noise=1)
    number = runs.index // 4
    sweep = runs.assign(**{"<b>rate</b>": number // 6, "block": number % 6}).drop(columns="config")
    sweep.rename(columns={"score": "dice"}).to_csv(tmp_path / "sweep.csv", index=False)
    results = load_results(tmp_path / "sweep.csv", config=["<b>rate</b>", "block"])
    found, page = analysis.variable_effects(results.frame, results.variables), build_report(results)
    (section,) = (one for one in page.sections if one.title == "Which variables matter?")
    assert section.finding == found.summary
    assert [chart.name for chart in section.charts] == ["importance", "effects-1", "effects-2"]
    best = [(row[0], row[2]) for row in section.listings[0].rows]
    assert best == [("<b>rate</b>", "3"), ("block", "5")]
    assert "<b>rate" not in prose(page)
    section.charts[2].plot(ax)
    drawn = [line.get_xdata()[0] for line in ax.lines if line.get_marker() == "o"]
    assert drawn == pytest.approx(np.arange(6) - 2.5, abs=0.6)
    assert ax.get_xlim()[1] > 9  # the scale of the rate's effects


def test_two_variables_that_matter_only_together_get_their_grid(tmp_path, ax):
    levels = {"$rate$": range(3), "<b>block</b>": [*"xy"], "idle": range(6), "seed": range(4)}
    sweep = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    merit = (sweep["$rate$"] - 1) * np.where(sweep["<b>block</b>"] == "x", 0.1, -0.1)
    sweep["dice"] = 0.7 + merit + np.random.default_rng(0).normal(0, 0.001, len(sweep))
    sweep.to_csv(tmp_path / "sweep.csv", index=False)
    page = build_report(load_results(tmp_path / "sweep.csv", config=list(levels)[:3]))
    (section,) = (one for one in page.sections if one.title == "Which variables matter?")
    assert "$rate$ and <b>block</b> interact most: together they explain 100%" in section.finding
    assert "<b>block" not in prose(page)
    section.charts[-1].plot(ax)
    shown = {text.get_position(): float(text.get_text().replace("−", "-")) for text in ax.texts}
    columns = {tick.get_position()[0]: tick.get_text() for tick in ax.get_xticklabels()}
    rows = {tick.get_position()[1]: int(tick.get_text()) for tick in ax.get_yticklabels()}
    expected = {
        (x, y): (rate - 1) * (0.1 if block == "x" else -0.1)
        for x, block in columns.items()
        for y, rate in rows.items()
    }
    assert shown == pytest.approx(expected, abs=0.002)


def test_configurations_may_be_numbers(make_runs):
    runs = make_runs([1, 2, 3])
    pages = (build_report(Results(frame)) for frame in (runs, runs.astype({"config": str})))
    by_number, by_name = ([section.finding for section in page.sections] for page in pages)
    assert by_number == by_name
