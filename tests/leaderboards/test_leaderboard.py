import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import nasnoise_bench as nb
from nasnoise_bench.analysis.searching.searchers import compare_searchers, holm
from nasnoise_bench.experiments import steps
from nasnoise_bench.leaderboards import tasks as task_module
from nasnoise_bench.leaderboards.entrants import entrants_of
from nasnoise_bench.leaderboards.latex import latex
from nasnoise_bench.leaderboards.plots import undecided_groups
from nasnoise_bench.leaderboards.text import markdown
from nasnoise_bench.leaderboards.views import view_of
from nasnoise_bench.search import trajectory_frame
from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table

SEARCHER = """
import os
from pathlib import Path

def mine(evaluator, seed, arch=None):
    print("chatter")
    os.chdir(Path(__file__).parent)
    return arch or Path("answer.txt").read_text()
"""


def last_only(evaluator, seed):
    """Its answer depends on its budget, so a longer run says nothing about a shorter one."""
    evaluator.recommend(evaluator.sample(seed + evaluator.budget))


def hidden_means(scores):
    """Of shape (landscapes, configurations)."""
    return np.array(
        [np.roll(scores, -5 * shift, axis=1)[:, 15:].mean(axis=1) for shift in range(6)]
    )


@pytest.fixture(scope="module")
def board(tasks):
    searchers = {"planner": last_only, "random": "random:1fold", "careful": ("random", "cv")}
    return nb.leaderboard(searchers, [tasks.wide.bench, tasks.narrow.bench], [100, 20], runs=12)


@pytest.fixture
def replayed(monkeypatch):
    """The searchers and budgets that really run."""
    calls = []

    def replay(bench, searcher, setup, budget, *arguments, **options):
        calls.append((searcher.name, budget))
        return nb.replay(bench, searcher, setup, budget, *arguments, **options)

    monkeypatch.setattr(steps, "replay", replay)
    return calls


@pytest.mark.parametrize("name", ["wide", "narrow"])
def test_regret_and_floor_are_those_of_the_table(board, tasks, name):
    task, runs = getattr(tasks, name), board.runs.query("task == @name")
    rolled = np.array([np.roll(task.scores, -5 * landscape, axis=1) for landscape in range(6)])
    visible, hidden = rolled[..., :15].mean(axis=2), rolled[..., 15:].mean(axis=2)
    regrets = hidden.max(axis=1, keepdims=True) - hidden
    scale = np.median(regrets, axis=1).mean()
    floor = regrets[range(6), visible.argmax(axis=1)].mean() / scale
    assert board.to_dict()["floors"][name] == pytest.approx(floor)
    for searcher, what, setup in ("planner", last_only, None), ("random", "random", "1fold"):
        for budget in 20, 100:
            found = nb.replay(task.bench, what, setup, budget, 12, int(runs["seed"].iloc[0]))
            regret = np.mean([regrets[r.replicate // 5, tasks.archs.index(r.arch)] for r in found])
            rows = board.rows.set_index(["task", "searcher", "budget"])
            row = rows.loc[name, searcher, budget]
            assert (row.raw_regret, row.regret) == pytest.approx((regret, regret / scale))
            assert row.regret_low < row.regret < row.regret_high


def test_all_tasks_count_alike_in_regrets_and_ranks(board):
    means = board.runs.groupby(["budget", "task", "landscape", "searcher"])["regret"].mean()
    means = means.unstack()
    ranks, regrets = (x.groupby("budget").mean() for x in (means.rank(axis=1), means))
    for row in board.rows.query("task == 'all' and searcher != 'transfer'").itertuples():
        assert row.regret == pytest.approx(regrets.loc[row.budget, row.searcher])
        assert row.rank == pytest.approx(ranks.loc[row.budget, row.searcher])


def test_a_user_s_searcher_is_corrected_for_its_own_tests_alone(board):
    expected = compare_searchers(board.runs, score="regret", minimize=True, by_task=True).tests
    found = {(t.budget, frozenset([t.a, t.b])): t for t in board.tests.itertuples()}
    for test in expected:
        ours = found[test.budget, frozenset([test.a, test.b])]
        assert ours.advantage == pytest.approx(test.advantage.value * (-1) ** (ours.a != test.a))
        assert ours.p_uncorrected == pytest.approx(test.p_value)
    for _, family in board.tests.groupby(["budget", board.tests["a"] == "planner"]):
        assert family["p"].tolist() == pytest.approx(holm(family["p_uncorrected"].to_numpy()))
        assert len(family) == 3
    for _, family in board.tests.groupby(board.tests["a"] == "planner"):
        corrected = holm(family["p_uncorrected"].to_numpy())
        assert family["p_all_budgets"].tolist() == pytest.approx(corrected) and len(family) == 6
    (guess,) = board.tests.query("budget == 100 and a == 'planner' and b == 'random'").itertuples()
    assert guess.advantage_high < 0 and guess.p < 0.05


def test_the_summary_counts_a_loss_at_any_budget(board):
    p = np.where(board.tests["budget"] == 20, np.where(board.tests["b"] == "random", 0.04, 0.01), 1)
    tests = board.tests.assign(advantage=-1.0, p=p, p_all_budgets=2 * p)
    text = str(replace(board, tests=tests)).replace("\n", " ")
    assert "0 of 3 rivals. It clearly loses to 2: careful (at 20), transfer (at 20)." in text
    assert "it also loses to random, which may be chance." in text
    rows = markdown(replace(board, tests=tests)).partition("| Rival |")[2]
    stars = {rival: marks.count("*") for rival, marks in re.findall(r"\| (\w+) \|(.*)", rows)[1:4]}
    assert stars == {"careful": 2, "random": 1, "transfer": 2}


def test_a_rival_that_leads_at_one_budget_and_trails_at_another_is_named_apart(board):
    turns = (board.tests["b"] == "random") & (board.tests["budget"] == 20)
    tests = board.tests.assign(advantage=np.where(turns, -1, 1), p=0.001, p_all_budgets=0.001)
    text = str(replace(board, tests=tests)).replace("\n", " ")
    assert "beats 2 of 3 rivals: careful (at every budget), transfer (at every budget)." in text
    assert "loses to none. Against random, it clearly wins at 100 and loses at 20." in text


def test_transfer_is_the_best_configuration_of_the_other_task(board, tasks):
    rows = board.rows.query("searcher == 'transfer'")
    for name, other in ("wide", tasks.narrow), ("narrow", tasks.wide):
        best = other.scores.mean(axis=1).argmax()
        assert board.to_dict()["transfers"][name] == tasks.archs[best]
        hidden = hidden_means(getattr(tasks, name).scores)
        expected = (hidden.max(axis=1) - hidden[:, best]).mean()
        assert rows.query("task == @name")["raw_regret"].tolist() == pytest.approx([expected] * 2)
    hidden = [hidden_means(task.scores) for task in (tasks.wide, tasks.narrow)]
    regrets = [scores.max(axis=1, keepdims=True) - scores for scores in hidden]
    means = np.mean([r.mean(axis=0) / np.median(r, axis=1).mean() for r in regrets], axis=0)
    best = {"arch": tasks.archs[means.argmin()], "regret": pytest.approx(means.min())}
    assert board.to_dict()["best_constant"] == best
    untrained = board.rows.loc[board.rows["trains_nothing"], "searcher"]
    assert set(untrained) == {"planner", "transfer"}
    assert "| planner † |" in markdown(board) and "| random |" in markdown(board)


def test_regret_and_overtuning_on_test_subjects(board, tasks):
    hidden, seed = hidden_means(tasks.wide.test_scores), board.runs["seed"].iloc[0]
    regrets = hidden.max(axis=1, keepdims=True) - hidden
    runs = nb.replay(tasks.wide.bench, "random", "1fold", 100, 12, int(seed))
    for row in board.rows.query("task == 'wide' and searcher == 'random'").itertuples():
        archs = [tasks.archs.index(run.answer_at(row.budget).arch) for run in runs]
        regret = regrets[[run.replicate // 5 for run in runs], archs].mean()
        assert row.test_regret == pytest.approx(regret / np.median(regrets, axis=1).mean())
        (found,) = nb.analysis.overtuning(trajectory_frame(runs), budget=row.budget).searchers
        assert row.overtuning > 0
        assert (row.overtuning, row.overtuning_high, row.relative_overtuning) == pytest.approx(
            (found.overtuning.value, found.overtuning.high, found.median_relative)
        )
    # A task without test subjects has neither, and so the mean of all tasks has neither.
    others = [row for row in board.to_dict()["rows"] if row["task"] != "wide"]
    assert {(row["test_regret"], row["overtuning_interval"]) for row in others} == {(None, None)}


def test_identical_searchers_are_marked_and_options_are_recorded(tasks):
    searchers = ["random", "tpe", "tpe:1fold:random_starts=2", (last_only, "cv")]
    board = nb.leaderboard(searchers, tasks.wide.bench, [25, 400], runs=6)
    rows = board.rows.query("task == 'all'").set_index(["searcher", "budget"])["identical_to"]
    assert {key: names for key, names in rows.items() if names} == {
        ("random", 25): ["tpe"],
        ("tpe", 25): ["random"],
    }
    assert markdown(board).split("\n\n")[1].count("(a)") == 2 and board.reference is None
    recorded = board.to_dict()["searchers"]
    assert recorded["tpe:1fold:random_starts=2"] == {
        **{"algorithm": "tpe", "setup": "1fold", "options": {"random_starts": 2}},
        **{"file": None, "sources": ["new"]},
    }
    assert recorded["last_only:cv"]["file"] == __file__
    assert "Regret on the test subjects" in str(board) and "Overtuning on wide" in latex(board)


def test_the_outputs_hold_what_a_paper_must_report(board):
    turned = board.tests.query("a == 'planner' and b == 'careful'").sort_values("budget")
    written = markdown(board).partition("| Rival | 20 | 100 |")[2]
    row = re.search(r"\| careful (.*)", written)[1].replace("−", "-")
    figures = np.array(re.findall(r"[+-]?\d\.\d+", row), float).reshape(2, 3)
    halves = turned["advantage_high"] - turned["advantage"]
    assert figures[:, 0] == pytest.approx(turned["advantage"].to_numpy(), abs=0.005)
    assert figures[:, 1] == pytest.approx(halves.to_numpy(), abs=0.005)
    assert figures[:, 2] == pytest.approx(turned["p"].to_numpy(), abs=0.001)
    assert "Rival & 20 & 100" in latex(board) and latex(board).isascii()
    labels = re.findall(r"\\label\{tab:(.*)\}", latex(board))
    assert labels == ["regret-all", "tests-1-all", "regret-wide", "regret-narrow"]
    assert re.search(r"loses to 2: random \(.*\), careful \(", str(board).replace("\n", " "))
    document = board.to_dict()
    assert document["setups"] == {"planner": "3cv", "random": "1fold", "careful": "cv"}
    for text in markdown(board), latex(board):
        assert f"{document['version']} with seed 0" in text and "random 1fold" in text
        assert document["content_hashes"]["narrow"] in text


def test_searchers_keep_the_order_in_which_they_were_given(board):
    assert board.rows["searcher"].unique().tolist() == ["planner", "random", "careful", "transfer"]
    assert board.tests["a"][:4].tolist() == ["planner", "planner", "planner", "random"]


def test_tasks_do_not_share_their_random_draws(board):
    archs = board.runs.query("searcher == 'planner'").groupby("task")["arch"].agg(list)
    assert not np.equal(archs["wide"], archs["narrow"]).any()


def test_the_plot_shows_the_table_s_figures_of_the_chosen_searchers(board):
    board.plot(ax := Figure().add_subplot(), "wide", ["careful", "planner"])
    rows = board.rows.query("task == 'wide'").set_index("searcher")
    *curves, transfer, floor = ax.lines
    for line, name in zip(curves, ["careful", "planner"], strict=True):
        assert line.get_xydata().tolist() == rows.loc[name, ["budget", "regret"]].values.tolist()
    assert transfer.get_ydata()[0] == rows.loc["transfer", "regret"].iloc[0]
    assert floor.get_ydata()[0] == board.tasks[0].floor
    with pytest.raises(nb.InputError, match="no searcher 'tpe' to plot"):
        board.plot(ax, searchers="tpe")


def test_each_task_s_plot_shows_the_same_searchers_and_those_that_were_named(tasks):
    searchers = [last_only, "random:1fold", "ls", "tpe", "race", "halving", "recheck"]
    board = nb.leaderboard(searchers, [tasks.wide.bench, tasks.narrow.bench], 50, runs=2)
    worst = view_of(board).mean_ranks.index.drop("last_only")[-1]
    legends = set()
    for task in "all", "wide", "narrow":
        replace(board, named=("last_only", worst)).plot(ax := Figure().add_subplot(), task)
        legends.add(tuple(text.get_text() for text in ax.get_legend().get_texts()))
        assert ax.get_xlabel() == ("Trainings" if task == "all" else f"Trainings on {task}")
    (legend,) = legends
    assert len(legend) == 5 + 2 and worst in legend


def test_a_bar_joins_only_searchers_that_no_test_tells_apart(board):
    apart = pd.DataFrame({"a": [*"ace"], "b": [*"ced"], "budget": 20, "p": 0.01})
    assert undecided_groups(replace(view_of(board), tests=apart), 20, "abcde") == [(0, 1), (1, 3)]
    board.plot_ranks(ax := Figure().add_subplot(), budget=20)
    ranks = board.rows.query("task == 'all' and budget == 20 and searcher != 'transfer'")["rank"]
    assert [line.get_xdata()[0] for line in ax.lines[-3:]] == sorted(ranks)


def test_a_user_s_searcher_runs_anew_unless_it_is_resumed(
    nasnoise, tasks, tmp_path, replayed, monkeypatch
):
    (tmp_path / "code").mkdir()
    file, answer, out = tmp_path / "code/mine.py", tmp_path / "code/answer.txt", tmp_path / "out"
    file.write_text(SEARCHER)
    answer.write_text("dV-uV")
    monkeypatch.chdir(tmp_path)
    command = ["leaderboard", "--task", tasks.wide.folder, "--runs", 6, "--json", "-o", "out"]
    command += ["--budget", 10, "--searcher", "code/mine.py:mine", "--searcher", "ls"]
    command += ["--workers", 1]

    def answers():
        return set(pd.read_parquet(out / "runs.parquet").query("searcher == 'mine'")["arch"])

    first = nasnoise(*command, "--budget", 20).json
    assert replayed == [("mine", 10), ("mine", 20), ("ls", 20)] and answers() == {"dV-uV"}
    assert (first["tasks"], first["budgets"], first["notes"]) == (["wide"], [10, 20], [])
    assert {row["task"] for row in first["rows"]} == {"all", "wide"}
    assert {"searcher", "budget", "regret", "regret_interval", "rank"} <= set(first["rows"][0])
    assert {"a", "b", "budget", "advantage", "advantage_interval", "p"} <= set(first["tests"][0])
    stored = json.loads((out / "leaderboard.json").read_text())
    assert stored["rows"] == first["rows"] and stored["searchers"]["mine"]["file"] == str(file)
    assert (out / "ranks.pdf").read_bytes().startswith(b"%PDF")
    assert ">mine<" in (out / "regret.svg").read_text()

    replayed.clear()
    monkeypatch.setattr("nasnoise_bench.report.Chart.render", lambda *_: b"drawn")
    (out / "regret-final.svg").write_text("my own")
    answer.write_text("dR-uR")
    resumed = nasnoise(*command, "--budget", 20, "--resume").json
    assert not replayed and resumed["rows"] == first["rows"]
    assert resumed["notes"][0].startswith("Reused 12 of the 12 runs of mine. They ignore any edit")
    assert resumed["notes"][1] == "Reused the stored runs of ls."
    assert (out / "regret-final.svg").read_text() == "my own"

    assert nasnoise(*command).json["searchers"]["mine"]["sources"] == ["new"]
    assert answers() == {"dR-uR"}
    # The runs at 20 trainings were of the earlier code, so they went with the others.
    assert "Reused 6 of the 12" in nasnoise(*command, "--budget", 20, "--resume").json["notes"][0]
    assert answers() == {"dR-uR"}

    for step in (out / "steps").iterdir():
        step.write_bytes(step.read_bytes() + b" ")
    refused = nasnoise(*command)
    assert refused.code == 2 and "is damaged" in refused.err


def test_renamed_searchers_keep_their_runs(nasnoise, tasks, tmp_path, replayed, monkeypatch):
    monkeypatch.setattr("nasnoise_bench.report.Chart.render", lambda *_: b"drawn")
    file, out = tmp_path / "mine.py", tmp_path / "out"
    file.write_text("def f(evaluator, seed, arch):\n    return arch\n")
    command = ["leaderboard", "--task", tasks.wide.folder, "--runs", 2, "--budget", 5, "-o", out]
    command += ["--searcher", f"{file}:f:arch=dV-uV", "--searcher", f"{file}:f:arch=dR-uR"]
    command += ["--no-built-in", "--workers", 1]
    assert nasnoise(*command).code == 0 and len(replayed) == 2

    renamed = nasnoise(*command, "--resume", "--name", "Ours, plain", "--name", "Ours, residual")
    assert renamed.code == 0 and len(replayed) == 2
    answers = pd.read_parquet(out / "runs.parquet").set_index("searcher")["arch"].to_dict()
    assert answers == {"Ours, plain": "dV-uV", "Ours, residual": "dR-uR"}
    assert "Ours, residual" in (out / "leaderboard.tex").read_text()


def test_two_lambdas_never_resume_each_other_s_runs(tasks, tmp_path, monkeypatch):
    monkeypatch.setattr("nasnoise_bench.report.Chart.render", lambda *_: b"drawn")
    searchers = {"a": lambda evaluator, seed: "dV-uV", "b": lambda evaluator, seed: "dR-uR"}
    for resume in False, True:
        board = nb.leaderboard(
            searchers, tasks.wide.bench, 5, 2, output=tmp_path, built_in=False, resume=resume
        )
        assert board.runs["arch"].tolist()[::2] == ["dV-uV", "dR-uR"]
    assert set(board.runs["source"]) == {"reused"}


def test_two_files_get_their_own_settings_and_options(tasks, tmp_path):
    source = "import settings\ndef f(evaluator, seed, arch=settings.ARCH):\n    return arch\n"
    for name, arch in ("a", "dV-uV"), ("b", "dR-uR"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "settings.py").write_text(f"ARCH = {arch!r}")
        (tmp_path / name / "mine.py").write_text(source)
    first, second = (f"{tmp_path / name}/mine.py:f" for name in "ab")
    searchers = {"a": first, "b": second, "c": f"{first}:arch=dX-uX"}
    board = nb.leaderboard(searchers, tasks.wide.bench, 5, 2, built_in=False, workers=1)
    assert board.runs["arch"].tolist()[::2] == ["dV-uV", "dR-uR", "dX-uX"]
    assert board.searchers["c"].options == {"arch": "dX-uX"}


def test_a_stopped_leaderboard_keeps_its_runs(tasks, tmp_path, replayed):
    def broken(evaluator, seed):
        raise KeyError("slip")

    options = {"tasks": tasks.wide.bench, "budgets": 5, "runs": 2, "built_in": False}
    with pytest.raises(nb.InputError, match="broken failed on wide, in run 0"):
        nb.leaderboard([last_only, broken], output=tmp_path, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["steps"]
    nb.leaderboard([last_only], output=tmp_path, resume=True, **options)
    assert replayed == [("last_only", 5), ("broken", 5)]


def test_a_resume_after_a_stop_mixes_no_runs_of_earlier_code(tasks, tmp_path, monkeypatch):
    monkeypatch.setattr("nasnoise_bench.report.Chart.render", lambda *_: b"drawn")

    def board(first, second, resume=False):
        searchers = {"a": lambda *_: first(), "b": lambda *_: second()}
        return nb.leaderboard(
            searchers, tasks.wide.bench, 5, 2, output=tmp_path, built_in=False, resume=resume
        )

    board(lambda: "dV-uV", lambda: "dV-uV")
    with pytest.raises(nb.InputError, match="ZeroDivisionError"):
        board(lambda: "dR-uR", lambda: 1 / 0)
    assert set(board(lambda: "dR-uR", lambda: "dR-uR", resume=True).runs["arch"]) == {"dR-uR"}


def test_a_failed_write_keeps_the_earlier_leaderboard(board, tmp_path, monkeypatch):
    monkeypatch.setattr("nasnoise_bench.report.Chart.render", lambda *_: b"drawn")
    board.save(tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert {"regret.svg", "regret-wide.pdf", "leaderboard.tex", "leaderboard.html"} <= set(before)
    monkeypatch.setattr("nasnoise_bench.report.Page.save_charts", lambda *_: 1 / 0)
    monkeypatch.setattr("nasnoise_bench.report.Chart.render", lambda *_: b"drawn anew")
    with pytest.raises(ZeroDivisionError):
        board.save(tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_built_in_searchers_join_unless_one_is_named():
    def names(specs, built_in=None):
        return [entrant.name for entrant in entrants_of(specs, built_in)]

    assert {"random", "race", "tpe:1fold"} <= set(names([]))
    assert names(last_only) == ["last_only", *names([])]
    assert names([last_only, "tpe:cv"]) == ["last_only", "tpe:cv"]
    assert sorted(names("tpe", True)) == sorted(names([]))
    assert names({"random": last_only})[:2] == ["random", "random (built in)"]


def test_the_default_suite_is_joint_once_all_its_tables_are_finished(tasks, tmp_path, monkeypatch):
    archs = get_space("joint").architectures
    partial = write_synthetic_table(tmp_path / "partial", archs[:50], space="joint").folder
    joint = write_synthetic_table(tmp_path / "joint", archs, space="joint", test_cases=0).folder
    tables = {"partial": partial, "joint": nb.load(joint), "wide": tasks.wide.bench}
    monkeypatch.setattr(task_module, "shipped_names", lambda: list(tables))
    monkeypatch.setattr(
        task_module,
        "load",
        lambda name: nb.load(partial) if name in ("partial", partial) else tables[name],
    )

    def board(joint, **options):
        monkeypatch.setattr(task_module, "SUITES", {"joint": joint, "core": ["wide"]})
        return nb.leaderboard("random", runs=2, **options).to_dict()

    document = board(["joint", "unshipped"])
    assert (document["suite"], document["tasks"]) == ("core", ["wide"])
    assert document["budgets"] == [25, 50, 100, 200, 375, 750]
    assert document["notes"] == ["The suite is core, since the joint tables are unfinished."]
    document = board(["joint"])
    assert (document["suite"], document["budgets"][-2:]) == ("joint", [750, 1500])
    document = board(["partial", "joint"], suite="joint", budgets=5)
    assert document["tasks"] == ["joint"] and "unfinished partial" in document["notes"][0]
    with pytest.raises(nb.InputError, match="no finished table of the suite joint"):
        board(["partial"], suite="joint")
    with pytest.raises(nb.InputError, match="partial is no task"):
        nb.leaderboard("random", partial)


def test_a_table_that_lacks_one_training_is_no_task(tasks, tmp_path):
    scores = tasks.wide.scores.copy()
    scores[7, 29] = np.nan
    with pytest.raises(nb.InputError, match="is no task"):
        nb.leaderboard("random", write_synthetic_table(tmp_path, tasks.archs, scores).folder)


def test_a_note_names_the_task_that_a_searcher_was_designed_on(tasks):
    board = nb.leaderboard(["bayes", "race"], ["hippocampus-core", tasks.wide.bench], 10, runs=2)
    assert board.notes == ("bayes was designed on hippocampus-core, which flatters it there.",)
    assert f"{board.notes[0]}}}" in latex(board)  # It ends a caption, so a paper prints it.


def test_a_surrogate_task_is_listed_apart(nasnoise, tasks, tmp_path):
    write_synthetic_table(tmp_path / "big", get_space("full").sample_many(40), space="full")
    assert nasnoise("surrogate", "fit", tmp_path / "big").code == 0
    board = nb.leaderboard(["random", "ls"], [tmp_path / "big", tasks.wide.bench], runs=2)
    document, rows = board.to_dict(), board.rows.set_index("task")
    assert document["surrogate_tasks"] == ["big"] and "big" not in document["floors"]
    assert set(rows.loc["big", "budget"]) == {375, 750, 1500, 3000}
    assert rows.loc["all", "regret"].tolist() == rows.loc["wide", "regret"].tolist()
    assert {test["task"] for test in document["tests"]} == {"all"}
    assert {test["task"] for test in document["surrogate_tests"]} == {"big"}
    assert board.runs.query("task == 'big'").groupby("landscape")["regret"].min().tolist() == [0, 0]
    assert "an indication only" in str(board).replace("\n", " ")


def test_names_stay_text_and_stalled_runs_are_named(tasks):
    def stuck(evaluator, seed):
        while True:
            evaluator.train(tasks.archs[0], evaluator.replicates[0])

    name = r"[a_1] | <b>*50%* & $x$ \input"
    board = nb.leaderboard({name: stuck}, tasks.wide.bench, 5, runs=2, built_in=False)
    html = MarkdownIt().enable("table").render(markdown(board))
    assert r"<td>[a_1] | &lt;b&gt;*50%* &amp; $x$ \input</td>" in html
    assert (
        r"{[}a\_1{]} \textbar{} \textless{}b\textgreater{}"
        r"{*}50\%{*} \& \$x\$ \textbackslash{}input &" in latex(board)
    )
    assert "stalled in 2 of 2 runs" in board.notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--searcher", "annealing"], "no algorithm 'annealing'"),
        (["--searcher", "tpe:independent"], "cannot use the setup"),
        (["--searcher", "gone.py:f"], "no file gone.py"),
        (["--searcher", "gone.py"], "FILE.py:FUNCTION"),
        (["--searcher", "ls", "--searcher", "ls"], "Two searchers are called ls"),
        (["--name", "Ours"], "a different --name for each"),
        (["--searcher", "ls", "--searcher", "tpe", "--name", "a"], "a different --name for each"),
        (["--searcher", "ls", "--searcher", "tpe", *["--name", "a"] * 2], "a different --name"),
        (["--searcher", "ls", "--name", " "], "cannot name a searcher"),
        (["--searcher", "ls:3cv", "--budget", 10, "--budget", 20], "within 10 trainings"),
        (["--no-built-in"], "1 to 50 searchers"),
        (["--budget", "lots"], "not a budget"),
        (["--runs", 1], "no interval"),
        (["--seed", -1], "not a seed"),
        (["--searcher", "evolution:size=3"], "does not take the options"),
        (["--suite", "core"], "only one of them"),
        (["--resume"], "Give it with -o"),
        (["--plot", "annealing"], "no searcher 'annealing' to plot"),
        (["--fallback", "guess"], "no fallback 'guess'"),
        (["--data", "."], "Add --fallback train"),
        (["--fallback", "train"], "Name each with --searcher"),
        (["--workers", 0], "workers"),
        (["--task", "nowhere"], "nowhere"),
        (["-o", __file__], "not a folder"),
    ],
)
def test_bad_input_gets_a_message(nasnoise, tasks, arguments, message):
    outcome = nasnoise("leaderboard", *arguments, "--task", tasks.wide.folder)
    assert (outcome.code, outcome.out) == (2, "") and message in outcome.err


def test_copies_and_other_files_are_refused_before_any_run(tasks, tmp_path, replayed):
    copy = shutil.copytree(tasks.wide.folder, tmp_path / "copy")
    with pytest.raises(nb.InputError, match="wide and copy hold the same rows"):
        nb.leaderboard("ls", [tasks.wide.bench, copy])
    for name in "ranks.svg", "runs.parquet":
        (tmp_path / name).write_text("mine")
        with pytest.raises(nb.InputError, match=f"{name} already exists"):
            nb.leaderboard("ls", tasks.wide.bench, output=tmp_path)
    assert not replayed
