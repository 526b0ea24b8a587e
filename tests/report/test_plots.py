"""The plots show the numbers that they are given."""

from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

from nasnoise_bench import InputError, analysis, report


def texts(chart):
    return [node.text for node in ElementTree.fromstring(chart.render()).findall(".//{*}text")]


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize(
    ("select", "seeds"), [("held-out", [2, 3]), ("own", [0]), ("mean", [0, 1, 2, 3])]
)
def test_the_marked_top_follows_the_rule(ax, make_runs, select, seeds, minimize):
    frame = make_runs()
    ranks = analysis.rank_correlation(frame, select=select, minimize=minimize)
    report.plot_replicates(ax, report.replicate_pair(frame, ranks, minimize=minimize))
    wide = frame.pivot(index="config", columns="seed", values="score")
    best = wide[seeds].mean(axis=1).sort_values(ascending=minimize).index[:12]
    rest, top, _ = ax.lines
    assert np.array_equal(top.get_xydata(), wide.loc[sorted(best), [0, 1]])
    assert np.array_equal(rest.get_xydata(), wide.drop(best)[[0, 1]])


def test_configurations_that_the_rule_cannot_judge_are_not_drawn(make_runs):
    frame = make_runs(seeds=3).query("seed < 2 or config < 'c00030'")
    pair = report.replicate_pair(frame, analysis.rank_correlation(frame))
    assert (len(pair.scores), pair.in_top.sum()) == (30, 6)


def test_a_cropped_top_counts_what_it_hides(ax, make_runs):
    frame = make_runs(1000)
    frame.loc[(frame["config"] > "c00997") & (frame["seed"] == 0), "score"] = -5000
    pair = report.replicate_pair(frame, analysis.rank_correlation(frame))
    report.plot_replicates(ax, pair, only_top=True)
    assert ax.get_xlim()[0] > 0
    assert [text.get_text() for text in ax.texts] == ["× 2 beyond the edge"]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("configs", [12, 30, 600])
@pytest.mark.parametrize("plot", ["scores", "replicates"])
def test_collapsed_runs_do_not_squeeze_the_axes(ax, make_runs, plot, configs, sign):
    frame = make_runs(configs)
    dice = np.random.default_rng(0).uniform(0.78, 0.82, len(frame))
    dice[[0, 5]] = 0.01
    frame, minimize = frame.assign(score=sign * dice), sign < 0
    if plot == "scores":
        report.plot_scores(ax, frame, minimize=minimize)
        limits = [ax.get_xlim() if configs == 12 else ax.get_ylim()]
    else:
        ranks = analysis.rank_correlation(frame, minimize=minimize)
        report.plot_replicates(ax, report.replicate_pair(frame, ranks, minimize=minimize))
        limits = [ax.get_xlim(), ax.get_ylim()]
    assert np.abs(limits) == pytest.approx(0.8, abs=0.03)
    assert [text.get_text() for text in ax.texts] == ["× 2 beyond the edge"]
    assert len(ax.collections[0].get_offsets()) == 2


def test_a_far_better_run_is_never_cropped(ax, make_runs):
    frame = make_runs()
    frame.loc[0, "score"] = 5000
    report.plot_scores(ax, frame)
    assert ax.get_ylim()[1] > 5000


def test_an_easy_replicate_moves_its_axis_and_the_line(ax, make_runs):
    frame = make_runs(noise=0)
    frame["score"] += 1000 * (frame["seed"] == 1)
    report.plot_replicates(ax, report.replicate_pair(frame, analysis.rank_correlation(frame)))
    assert np.ptp(ax.get_xlim()) < 70
    assert np.subtract(ax.get_ylim(), ax.get_xlim()) == pytest.approx(1000)
    assert np.diff(ax.lines[-1].get_xydata()) == pytest.approx(1000)


def test_the_top_curve_ends_in_the_whole_correlation(ax, make_runs):
    half, fifth = (analysis.rank_correlation(make_runs(), top=top) for top in (0.5, 0.2))
    report.plot_top_correlation(ax, [half, fifth])
    assert ax.lines[0].get_xydata().tolist() == [
        [0.2, fifth.top_spearman.value],
        [0.5, half.top_spearman.value],
        [1, half.spearman.value],
    ]


def test_rows_show_each_estimate_and_interval(ax, make_runs):
    variance = analysis.variance_components(make_runs())
    report.plot_variance(ax, variance)
    drawn = [x for line in ax.lines for x in line.get_xdata()]
    shares = [part.share for part in variance.components]
    assert drawn == [x for share in shares for x in (share.low, share.high, share.value)]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == [
        "configuration",
        "seed",
        "residual",
    ]


@pytest.mark.parametrize(("minimize", "order"), [(False, "acb"), (True, "bca")])
def test_scores_are_named_best_first(ax, make_runs, minimize, order):
    report.plot_scores(ax, make_runs(list("bca"), noise=0), minimize=minimize)
    assert "".join(tick.get_text() for tick in ax.get_yticklabels()) == order
    assert {(x, order[round(y)]) for x, y in ax.lines[0].get_xydata()} == {
        (0, "b"),
        (1, "c"),
        (2, "a"),
    }


def test_lacking_a_hard_split_does_not_rank_a_configuration_first(ax, make_runs):
    frame = make_runs(list("abc"), noise=0).query("config != 'a' or seed > 0")
    report.plot_scores(ax, frame.assign(score=frame["score"] - 100 * (frame["seed"] == 0)))
    assert "".join(tick.get_text() for tick in ax.get_yticklabels()) == "cba"


def test_a_line_joins_the_runs_of_one_replicate(ax, make_runs):
    frame = make_runs(["x", "y"])
    report.plot_pair(ax, frame.sample(frac=1, random_state=0), analysis.compare(frame, "y", "x"))
    joined = [line.get_ydata() for line in ax.lines[:4]]
    assert np.array_equal(
        joined, frame.pivot(index="seed", columns="config", values="score")[["y", "x"]]
    )


def test_a_collapsed_curve_does_not_squeeze_the_others(ax):
    config, step = np.indices((30, 3)).reshape(2, -1)
    score = np.where(config == 0, 0, 0.6 + 0.1 * step + config / 1000)
    curves = pd.DataFrame({"config": config.astype(str), "step": step, "score": score})
    report.plot_learning_curves(ax, curves)
    assert ax.get_ylim() == pytest.approx((0.59, 0.84), abs=0.01)
    assert ax.get_title("right") == "1 beyond the edge"


def test_curves_without_seeds_stay_apart(ax):
    curves = pd.DataFrame({"config": "a", "step": [2, 1, 2, 1], "score": [5.0, 4, 7, 6]})
    report.plot_learning_curves(ax, curves)
    lines = [line.tolist() for line in ax.collections[0].get_segments()]
    assert lines == [[[1, 4], [2, 5]], [[1, 6], [2, 7]]]


@pytest.mark.parametrize(("minimize", "medians"), [(False, [2, 20]), (True, [20, 2])])
def test_the_hardest_case_comes_first(ax, minimize, medians):
    cases = pd.DataFrame({"case": list("aaabbb"), "score": [10, 20, 90, 1, 2, 9]})
    report.plot_case_difficulty(ax, cases, minimize=minimize)
    assert ax.lines[0].get_ydata().tolist() == medians


@pytest.mark.parametrize("name", ["$x^2$", r"$\broken{$", r"a\$b$", "_hidden", "<b>&amp;", "100%"])
def test_a_name_is_drawn_as_it_is_written(make_runs, name):
    frame = make_runs([name, "other"])
    assert (
        texts(report.Chart("", lambda ax: report.plot_scores(ax, frame, label=name))).count(name)
        == 2
    )


def test_control_codes_leave_the_svg_well_formed(make_runs):
    frame = make_runs(["a\x01b\nc", "other"])
    assert "a b c" in texts(report.Chart("", lambda ax: report.plot_scores(ax, frame)))


def test_many_points_make_a_small_file(make_runs):
    frame = make_runs(20_000)
    assert len(report.Chart("", lambda ax: report.plot_scores(ax, frame)).render()) < 200_000


@pytest.mark.parametrize(("suffix", "mark"), [("svg", b"</svg>"), ("PDF", b"/FontFile2")])
def test_files_are_the_same_whatever_the_global_style(tmp_path, suffix, mark):
    chart, first, second = (
        report.architecture_chart("dV-uR"),
        *(tmp_path / f"{n}.{suffix}" for n in "ab"),
    )
    chart.save(first)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        chart.save(second)
        assert matplotlib.rcParams["font.size"] == 30
    assert first.read_bytes() == second.read_bytes()
    assert mark in first.read_bytes()


def test_a_failed_plot_keeps_the_old_file(tmp_path):
    (path := tmp_path / "plot.svg").write_text("old")
    with pytest.raises(InputError):
        report.Chart("", lambda ax: report.plot_architecture(ax, "nonsense")).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_drawn_pair_differs_in_what_the_correlation_compares(make_runs):
    frame = make_runs().assign(split=lambda runs: runs["seed"] // 2)
    pair = report.replicate_pair(frame, analysis.rank_correlation(frame, across="split"))
    assert pair.labels == ("split 0, seed 0", "split 1, seed 2")
