"""Search curves, from the folders that searches really write."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import nasnoise_bench as nb
from nasnoise_bench.analysis.estimate import mean_interval
from nasnoise_bench.formats.results import Results
from nasnoise_bench.report.search_folders import read_searches
from nasnoise_bench.report.sections.searching import searching
from nasnoise_bench.report.sections.wording import figure
from nasnoise_bench.search import Run, answer_frame, write_runs
from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched") / "table"
    write_synthetic_table(folder, get_space("core").architectures, test_cases=0)
    return nb.load(folder)


@pytest.fixture(scope="module")
def search(bench, tmp_path_factory):
    def run(algorithm="random", setup="cv", budget=200, runs=12):
        found = nb.replay(bench, algorithm, setup=setup, budget=budget, runs=runs)
        write_runs(found, output := tmp_path_factory.mktemp("search"), "table")
        return output, found

    return run


def section_of(*folders):
    return searching(read_searches(folders), Results(None, name="table"))


def test_the_curve_is_what_shorter_searches_find(search, ax):
    section_of(search(budget=200)[0]).charts[1].plot(ax)
    curve = ax.lines[0].get_xydata()
    assert curve[-1, 0] == 200
    for budget, score in curve[[0, 4, -1]]:
        runs = search(budget=int(budget))[1]
        assert score == pytest.approx(np.mean([run.independent_score for run in runs]))


def test_runs_count_once_and_share_six_landscapes(search):
    runs = read_searches([search(setup="1fold", budget=budget)[0] for budget in (90, 40)]).runs
    assert (runs["run"].nunique(), runs["landscape"].nunique(), runs["budget"].max()) == (12, 6, 90)


def own_runs(bench, seeds):
    """As a user makes them: all with the default seed and number."""
    runs = []
    for seed in seeds:
        evaluator = bench.evaluator("1fold", seed % 30, budget=10)
        for arch in bench.space.sample_many(10, seed):
            evaluator(arch)
        runs.append(Run.of(evaluator, "mine"))
    return runs


@pytest.mark.parametrize("older", [False, True])
def test_runs_that_share_a_number_stay_apart(bench, tmp_path, older):
    halves = own_runs(bench, range(30)), own_runs(bench, range(30, 60))
    for name, runs in zip("ab", halves, strict=True):
        write_runs(runs, tmp_path / name)
        if older:
            file = edited(tmp_path / name, run=0) / "trajectories.parquet"
            pd.read_parquet(file).assign(run=0).to_parquet(file)
    section = section_of(tmp_path / "a", tmp_path / "b", tmp_path / "a")
    mean = np.mean([run.independent_score for runs in halves for run in runs])
    assert section.listings[0].rows[0][1] == "60"
    assert f"independent score of {mean:.4g} [" in section.finding


def test_the_report_s_lead_is_that_of_the_public_comparison(search):
    folders, runs = zip(
        *(search(algorithm, budget=50) for algorithm in ("ls", "random")), strict=True
    )
    (test,) = nb.analysis.compare_searchers(answer_frame([*runs[0], *runs[1]])).tests
    lead = test.advantage.scaled(np.sign(test.advantage.value))
    assert test.test == "t"
    assert section_of(*folders).listings[1].rows[0][1:] == (
        figure(lead, ".2g"),
        f"{test.p_value:.2g}",
    )


def test_a_search_is_judged_in_its_own_direction(search):
    folders = [search(algorithm, budget=50)[0] for algorithm in ("random", "ls")]
    best = section_of(*folders).listings[0].rows[0][0]
    assert section_of(*(edited(f, minimize=True) for f in folders)).listings[0].rows[1][0] == best


def test_searchers_are_compared_at_a_budget_that_all_reached(search):
    section = section_of(search(budget=100)[0], search("ls", "1fold", 300)[0])
    assert section.finding.startswith("After 100 trainings")
    assert {row[0] for row in section.listings[0].rows} == {"random, cv", "ls, 1fold"}
    assert float(section.listings[1].rows[0][1].split()[0]) > 0


def test_one_run_is_drawn_without_a_band(search, ax):
    folder, (run,) = search(runs=1)
    section = section_of(folder)
    section.charts[0].plot(ax)
    assert "takes two runs" in section.finding
    assert ax.lines[0].get_xydata()[-1].tolist() == [200, run.search_score]
    assert not ax.collections


def test_one_landscape_without_independent_scores_says_so(search):
    folder = edited(search(setup="1fold")[0], replicate=0, independent_score=None)
    trajectories = pd.read_parquet(file := folder / "trajectories.parquet")
    trajectories.assign(replicate=0, independent_score=np.nan).to_parquet(file)
    section = section_of(folder)
    assert "includes noise" in section.finding
    assert section.paragraphs[0].endswith("the searchers' own randomness.")


def test_a_few_runs_on_one_landscape_are_not_taken_for_overlapping_landscapes(search):
    folder, runs = search(runs=6)
    trajectories = pd.read_parquet(file := edited(folder, replicate=0) / "trajectories.parquet")
    trajectories.assign(replicate=0).to_parquet(file)
    mean = mean_interval(np.array([run.independent_score for run in runs]))
    assert figure(mean, ".4g") in section_of(folder).finding


def edited(folder, **changes):
    document = json.loads((folder / "search.json").read_text())
    for run in document["runs"]:
        run.update(changes)
    (folder / "search.json").write_text(json.dumps(document | changes))
    return folder


def test_a_surrogate_is_named(search):
    section = section_of(edited(search()[0], sources={"table": 5, "surrogate": 195}))
    assert all(
        "surrogate" in text for text in (section.finding, *(c.caption for c in section.charts))
    )


@pytest.mark.parametrize(
    "order", ["runs --search 0 1 2", "--search 0 runs 1 --search 2", "runs 0 1 --search 2"]
)
def test_the_command_takes_several_folders(order, nasnoise, search, make_runs, tmp_path):
    make_runs(1, 1).to_csv(tmp_path / "runs.csv", index=False)
    paths = {str(at): search(name)[0] for at, name in enumerate(("random", "ls", "gomea"))}
    paths["runs"] = tmp_path / "runs.csv"
    arguments = [paths.get(word, word) for word in order.split()]
    outcome = nasnoise("report", *arguments, "-o", tmp_path / "r.html")
    assert outcome.code == 0, outcome.err
    html = (tmp_path / "r.html").read_text()
    for text in "random, cv", "ls, cv", "gomea, cv", "The searches ran on table":
        assert text in html


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: edited(folder, format=2), "newer format"),
        (lambda folder: edited(folder, table="other", content_hash="0"), "do not compare"),
        (lambda folder: edited(folder, minimize=True), "minimises"),
        (lambda folder: edited(folder, run=99), "different runs"),
        (lambda folder: edited(folder, evaluations=10**30), "damaged"),
        (lambda folder: (folder / "search.json").write_text("[]"), "damaged"),
        (lambda folder: (folder / "trajectories.parquet").write_text("PAR1"), "damaged"),
        (shutil.rmtree, "no search.json"),
    ],
)
def test_a_bad_folder_is_named(search, damage, cause):
    good, bad = (search(budget=10, runs=2)[0] for _ in range(2))
    damage(bad)
    with pytest.raises(nb.InputError, match=f"{bad.name}.*{cause}"):
        read_searches([good, bad])
