"""The manual's tables of results, and the figures that its text quotes, follow from the rows."""

from dataclasses import replace

import pandas as pd
import pytest

import nasnoise_bench as nb
import write_tables
from nasnoise_bench.analysis.comparing.case_comparison import training_note
from nasnoise_bench.experiments.steps import Step
from nasnoise_bench.search.searchers import find_searcher
from nasnoise_bench.store import open_table
from nasnoise_bench.study.figures import estimate_of, having
from nasnoise_bench.study.noise import Noise
from result_tables import studies
from result_tables.kept_searches import KeptSearches, kept_searches
from result_tables.text import markdown
from write_tables import ROOT, SLOW, TABLES

README, FINDINGS = ((ROOT / page).read_text("utf-8") for page in ("README.md", "docs/findings.md"))


# test_manual.py checks the leaderboard, so that it runs on another core and on the lowest versions.
NAMES = [name for name in TABLES if name != "leaderboard"]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in NAMES]
)
def test_the_table_is_current(name):
    assert write_tables.main(["--check", name]) == 0


@pytest.mark.parametrize("name", sorted({*studies.STUDIED.values()} - studies.SIMULATED))
def test_the_kept_searches_are_current(name):
    studies.study(name)
    assert not kept_searches(name).outdated, "Run: python docs/scripts/write_tables.py setups"


def test_kept_searches_are_the_runs_themselves_unless_the_searcher_has_changed(tmp_path):
    step = Step(nb.load("prostate-core"), find_searcher("ls"), "cv", (50, 100), 6, 0)
    store, rows = KeptSearches(file := tmp_path / "kept.parquet"), step.run(1)
    store.put(step, rows)
    store.save()
    pd.testing.assert_frame_equal(KeptSearches(file).get(step), rows)
    for other in replace(step, seed=1), replace(step, runs=12), replace(step, setup="3cv"):
        assert KeptSearches(file).get(other) is None


def test_the_readme_s_headlines():
    seen, retrained = studies.winner_on_one_fold(studies.study("breast-core"))
    assert f"a Dice of {seen:.3f}, but their winners score {retrained:.3f}" in README
    others = set(studies.STUDIED.values()) - {"breast-core", *studies.SIMULATED}
    winners = (studies.winner_on_one_fold(studies.study(name)) for name in others)
    gaps = [seen - retrained for seen, retrained in winners]
    assert f"between {min(gaps):.3f} and {max(gaps):.3f}." in README
    spearman = FINDINGS.partition("| Spearman between the recipes")[2].split("|")[1].split()[0]
    assert f"a Spearman correlation of {spearman}." in README


def test_the_intervals_in_the_text_of_the_findings():
    results = studies.study("hippocampus-core")
    (split,) = having(results["variance"], design="one at a time", source="split").itertuples()
    gain, further = (estimate_of(row).scaled(100) for row in studies.matching(results, "^One pair"))
    for words in f"of {estimate_of(split):.3f}.", f"+{gain:.0f}", f"a further {further:.0f}":
        assert words.replace("-", "−") in FINDINGS


def test_the_false_alarms_that_users_are_warned_of_span_all_tasks():
    tables = [open_table(name) for name in studies.STUDIED.values()]
    alarms = [Noise(t, 0).seed_false_alarms for t in tables if t.info.rows.case_counts]
    shares, spreads = [one.share.value for one in alarms], [one.seed_sd for one in alarms]
    span, note = f"{min(shares):.0%} to {max(shares):.0%} of pairs", training_note([1, 1])
    assert span in note and span in README and span in FINDINGS
    assert f"{min(spreads):.3f} to {max(spreads):.3f} in Dice" in note
    assert max(one.share_with_seeds.value for one in alarms) <= 0.07


def test_each_claim_is_tested_on_some_table():
    for pattern in studies.CLAIMS.values():
        assert any(studies.matching(studies.study(n), pattern) for n in studies.STUDIED.values())


TABLE = "| name | gain |\n|---|---|\n| `sagomea-0.2.0` | −0.10 [−0.20, 0.05] |\n"
PAGE = f"Before.\n\n<!-- write_tables.py: gains -->\n\n{TABLE}\nAfter.\n\n| by | hand |\n"


@pytest.fixture
def page(tmp_path, monkeypatch):
    rows = [["`sagomea-0.2.0`", "-0.10 [-0.20, 0.05]"]]
    monkeypatch.setattr(write_tables, "TABLES", {"gains": lambda: markdown(["name", "gain"], rows)})
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/README.md").touch()
    return tmp_path / "README.md"


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("0.05", "0.06"), ("−0.10", "0.10"), (TABLE, TABLE + "| more | 1 |\n"), ("\n" + TABLE, "")],
    ids=["digit", "sign", "row", "no table"],
)
def test_an_outdated_table_fails_the_check_and_is_written_anew(page, capsys, right, wrong):
    page.write_text(outdated := PAGE.replace(right, wrong), "utf-8")
    assert write_tables.main(["--check"], page.parent) == 1
    assert "write_tables.py gains" in capsys.readouterr().out
    assert write_tables.main(["--print"], page.parent) == 0
    assert TABLE in capsys.readouterr().out and page.read_text("utf-8") == outdated

    assert write_tables.main([], page.parent) == 0
    assert page.read_text("utf-8") == PAGE
    assert write_tables.main(["--check"], page.parent) == 0


@pytest.mark.parametrize("text", [TABLE, PAGE * 2, PAGE + PAGE.replace("gains", "others")])
def test_a_table_without_its_comment_or_its_entry_fails_the_check(page, text):
    page.write_text(text, "utf-8")
    with pytest.raises(SystemExit, match=r"Mend these: (gains|others)\."):
        write_tables.main(["--check"], page.parent)
