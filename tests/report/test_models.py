"""The report on per-case scores, and how it names models."""

import html
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from nasnoise_bench import InputError, analysis, report
from nasnoise_bench.formats import Results, load_results
from nasnoise_bench.report.names import plot_names
from nasnoise_bench.report.sections.wording import without_hints

LONG = [
    f"nnUNetTrainerExtremeOversamplingEarlyStopping{part}__nnUNetPlans__3d_fullres"
    for part in ("", "LowLR", "VeryLowLR")
]


@pytest.fixture
def test_set():
    rng, names = np.random.default_rng(0), ["model", "case", "label"]
    rows = pd.MultiIndex.from_product([LONG, range(30), ["liver", "tumour"]], names=names)
    dice = np.repeat([0.5, 0.55, 0.7], 60) + rng.normal(0, 0.05, 180)
    return rows.to_frame(index=False).assign(dice=dice)


@pytest.fixture
def load(tmp_path):
    def save_and_load(rows):
        rows.to_csv(tmp_path / "scores.csv", index=False)
        return load_results(tmp_path / "scores.csv")

    return save_and_load


@pytest.fixture
def text_of(monkeypatch):
    monkeypatch.setattr(report.Chart, "render", lambda chart, kind="svg": b"")
    return lambda page: html.unescape(re.sub(r"(?s)<style>.*</style>|<[^>]*>", " ", page.html()))


def test_one_test_set_opens_with_its_models_and_classes(test_set, load, text_of):
    page = report.build_report(load(test_set), title="Liver <2026>")
    models, classes = page.opening
    assert [row[0] for row in models.rows] == LONG[::-1]
    means = test_set.pivot_table("dice", "model", "label").loc[LONG[::-1]]
    shown = [[float(cell.split()[0]) for cell in row[1:]] for row in classes.rows]
    assert shown == pytest.approx(means.to_numpy(), abs=0.0005)
    assert f"{LONG[2]} leads {LONG[1]}" in page.sections[1].finding
    text = text_of(page)
    assert text.index("Liver <2026>") < text.index(LONG[2]) < text.index("Which model is best?")
    open_questions = [section for section in page.sections if not section.answered]
    assert len(open_questions) == 5
    for section in open_questions:
        assert text.count(section.title) == text.count(section.finding) == 1
        assert text.index(section.title) > text.index("What these results cannot tell")


def test_a_model_without_a_finite_mean_is_reported(test_set, load, text_of):
    rows = test_set.rename(columns={"dice": "hd95"})
    rows.loc[:5, "hd95"] = np.inf
    page = report.build_report(load(rows), pair=LONG[:2])
    assert [(row[0], row[-1]) for row in page.opening[0].rows] == [
        (LONG[1], "0"),
        (LONG[0], "6"),
        (LONG[2], "0"),
    ]
    assert "fails on 6 of its scores" in page.sections[1].finding
    assert page.sections[2].finding.startswith(
        "3 models, scored on the same 30 cases in 2 classes. NaN or infinite scores: 6, of which 6"
    )
    assert not re.search(r"\b(nan|inf|None)\b|--[a-z]", text_of(page))
    for chart in page.charts:
        chart.plot(Figure().add_subplot())


def test_runs_open_with_their_means(make_runs):
    frame = make_runs(list("abc"), noise=0.1)
    (listing,) = report.build_report(Results(frame)).opening
    own = frame["score"][frame["config"] == "c"]
    assert listing.rows[0][::2] == ("c", "4")
    margin = 3.1824 * own.sem()  # Student's, for four runs
    figures = map(float, re.findall(r"[\d.]+", listing.rows[0][1]))
    assert list(figures) == pytest.approx(own.mean() + margin * np.array([0, -1, 1]), abs=0.001)


@pytest.mark.parametrize("splits", [6, 10])
def test_the_opening_says_when_its_mean_is_not_that_of_the_runs(splits):
    split = np.arange(splits)
    runs = pd.DataFrame({"split": split, "seed": split, "partition": split // 5})
    frame = pd.concat(
        runs.assign(config=name, score=np.where(split < 5, 1, 3) - behind)
        for behind, name in enumerate("ab")
    )
    (listing,) = report.build_report(Results(frame)).opening
    assert listing.rows[0][1].startswith("2.000")
    assert ("Each partition counts alike" in listing.caption) == (splits == 6)


def test_every_share_in_a_finding_has_its_interval(make_runs):
    for section in report.build_report(Results(make_runs())).sections[2:4]:
        assert "%" in section.finding
        assert "%" not in re.sub(r"[\d.]+% \([\d.]+% to [\d.]+%\)", "", section.finding)


def test_an_interval_that_spans_nearly_everything_is_no_answer(make_runs):
    sections = report.build_report(Results(make_runs(4, 3, noise=2))).sections
    assert [section.answered for section in sections[1:4]] == [False, True, False]
    assert "Run more" in sections[3].finding


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        ("It is a loss. If it is not, give --maximize.", "It is a loss."),
        ("8 are left out; see --sample a|b and --cells c.", "8 are left out."),
        ("They failed. --fidelity 3 helps; the shortest ends at 3. Sorry.", "They failed. Sorry."),
        ("Read 'a --b' alone; c. d.", "Read 'a --b' alone; c. d."),
    ],
)
def test_hints_on_options_stay_out_of_the_page(make_runs, note, shown):
    page = report.build_report(Results(make_runs(2, 1), notes=(note,), warnings=(note,)))
    assert [*page.introduction, *page.warnings] == [without_hints(note), shown]


@pytest.mark.parametrize("width", [8, 20, 46])
def test_long_names_stay_apart(width):
    for names in LONG, [f"{'x' * 99}{n}{'y' * 99}" for n in (1, 2, 33)] + ["other"]:
        labels = plot_names(names, width, lines=2)
        assert len({label.replace("\n", "") for label in labels}) == len(names)
        assert max(len(line) for label in labels for line in label.split("\n")) <= width
    assert [name.replace("\n", "") for name in plot_names(LONG, 46, lines=2)] == LONG


def test_no_legend_or_name_is_clipped(test_set, load):
    folds = test_set.assign(fold=test_set["case"] % 3).query("fold < 2 or model != @LONG[0]")
    page = report.build_report(load(folds))
    named = [chart for chart in page.charts if chart.name in ("models", "case-leads", "scores")]
    assert len(named) == 3
    for chart in named:
        figure = Figure(chart.size, layout="constrained")
        chart.plot(ax := figure.add_subplot())
        figure.draw_without_rendering()
        for artist in ax.get_legend(), ax.yaxis:
            box = artist.get_tightbbox()
            assert 0 <= box.x0 < box.x1 <= figure.bbox.x1, chart.name


def test_the_plot_of_cases_draws_each_lead(ax, test_set):
    cases = test_set.rename(columns={"model": "config", "label": "class", "dice": "score"})
    pair = analysis.compare_cases(cases, *LONG[:2], minimize=True)
    report.plot_case_leads(ax, cases, pair, minimize=True)
    means = cases.pivot_table("score", "case", "config")
    wins, losses = (line.get_ydata() for line in ax.lines[:2])
    assert [*losses, *wins] == pytest.approx(np.sort(means[LONG[1]] - means[LONG[0]]))
    assert len(wins) == 30 * pair.probability.value


def test_near_misses(make_runs):
    frame = make_runs(5, 1)
    build = partial(report.build_report, Results(frame.assign(config=list("12345"))))
    assert build(pair=[np.int64(1), 2], label=None, searches=None).sections[4].answered
    mistakes = {
        r"Results\(frame\)": partial(report.build_report, frame),
        "load_results": partial(report.build_report, "runs.csv"),
        "not two names": partial(build, pair="12"),
        "top=None": partial(build, top=None),
        "Pass results.frame": partial(report.plot_scores, None, Results(frame)),
        "no per-case scores": partial(report.plot_case_difficulty, None, None),
        "needs a pandas DataFrame": partial(report.plot_learning_curves, None, None),
    }
    for remedy, call in mistakes.items():
        with pytest.raises(InputError, match=remedy):
            call()


def test_a_plot_that_fails_replaces_none_of_the_others(tmp_path):
    report.Chart("first", lambda ax: ax.set_title("old")).save(tmp_path / "first.svg")
    old = (tmp_path / "first.svg").read_bytes()
    charts = [report.Chart("first", lambda ax: None), report.Chart("second", lambda ax: 1 / 0)]
    with pytest.raises(ZeroDivisionError):
        report.Page("Title", [report.Section("Q", "A", charts=charts)]).save_charts(tmp_path)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("first.svg", old)]


def test_the_page_does_not_replace_a_link(nasnoise, make_runs, tmp_path):
    make_runs(3, 2).to_csv(source := tmp_path / "runs.csv", index=False)
    (tmp_path / "report.html").symlink_to(source)
    outcome = nasnoise("report", source, "-o", tmp_path / "report.html")
    assert (outcome.code, "Analysing" in outcome.err) == (2, False)
    assert (tmp_path / "report.html").is_symlink()
    assert source.read_text().startswith("config,")
