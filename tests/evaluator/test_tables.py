"""Queries and evaluators on a table, without training."""

import dataclasses
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

import nasnoise_bench as nb
from nasnoise_bench.cli.commands import query, search
from nasnoise_bench.evaluator import Answer, BudgetSpent
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.search import Run
from nasnoise_bench.space import canonical, genotype_of, get_space
from nasnoise_bench.store import locations
from nasnoise_bench.store.synthetic import write_synthetic_table

CORE = get_space("core")
ARCHS = CORE.sample_many(6)
SCORES, TEST_SCORES = np.random.default_rng(0).uniform(0.5, 0.9, (2, 6, 30))
SCORES[5, [1, 2, 4, 20]] = np.nan


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    write_synthetic_table(folder, ARCHS, SCORES, test_scores=TEST_SCORES)
    # Other seeds and further partitions must not be taken for standard replicates.
    others = [Replicate.of_split(0, 1, 0), Replicate(0, 0, 0, 0, 9), Replicate.of_split(6, 0)]
    write_synthetic_table(folder, ARCHS, 0.1, replicates=others)
    return folder


@pytest.fixture(scope="module")
def bench(folder):
    return nb.load(folder)


@pytest.mark.parametrize(
    ("setup", "replicate", "columns"),
    [
        ("1fold", 0, [0]),
        ("1fold", 13, [13]),
        ("cv", 7, range(5, 10)),
        ("3cv", 27, [*range(25, 30), *range(10)]),
        ("independent", 27, range(10, 25)),
    ],
)
def test_a_setup_averages_its_replicates(bench, setup, replicate, columns):
    answer = bench.query(ARCHS[1], setup, replicate)
    assert answer.values == tuple(SCORES[1, columns])
    assert answer.score == pytest.approx(SCORES[1, columns].mean())
    assert answer.sources == ("table",) * len(columns)


def test_an_answer_is_a_whole_frozen_dataclass_before_any_field_is_read(bench):
    arch, value = ARCHS[1], float(SCORES[1, 0])
    whole = Answer(arch, value, (value,), ("table",), 1000, 10**6, CORE.config(arch), arch)
    for use in repr, hash, dataclasses.asdict, dataclasses.replace, pickle.dumps:
        found, expected = use(bench.query(arch, "1fold")), use(whole)
        assert pickle.loads(found) == whole if use is pickle.dumps else found == expected
    with pytest.raises(dataclasses.FrozenInstanceError):
        bench.query(arch).network = "stem"
    assert not hasattr(bench.query(arch), "dice")


def test_every_way_to_write_an_architecture_gives_one_answer(bench):
    genotype = genotype_of(ARCHS[0])
    variables = next(v for v in np.ndindex(CORE.cardinalities) if CORE.decode(v) == ARCHS[0])
    names = bench.evaluator().variables
    named = {name: names[name][index] for name, index in zip(names, variables, strict=True)}
    forms = [ARCHS[0].lower(), str(genotype)[1:-1], genotype, np.array(genotype), variables, named]
    expected = bench.query(ARCHS[0])
    assert [bench.query(form) for form in forms] == [expected] * len(forms)
    assert bench.query_many(forms).tolist() == [expected.score] * len(forms)


def test_batches_give_nan_for_what_is_missing(bench):
    archs = [*ARCHS, "dV-uV-dV"]
    expected = [*SCORES[:, :5].mean(axis=1), np.nan]
    for batch in (archs, np.array(archs), np.array([*map(genotype_of, archs)], np.uint8)):
        np.testing.assert_allclose(bench.query_many(batch), expected)
    assert bench.query_many([]).shape == (0,)
    for bad in (["dV-uQ"], np.full((1, 24), 3), np.full((1, 24), 2**32), np.zeros((1, 24))):
        with pytest.raises(nb.InputError, match="not an architecture"):
            bench.query_many(bad)


@pytest.mark.parametrize("scalar", [3, None, np.array(3)])
def test_a_scalar_is_no_architecture(bench, scalar):
    with pytest.raises(nb.InputError, match="not an architecture"):
        bench.query(scalar)


def test_cpp_and_python_agree_on_the_canonical_form(tmp_path):
    generator = np.random.default_rng(0)
    genotypes = generator.integers(0, [3] * 12 + [5] * 12, (600, 24))
    genotypes[:200] *= generator.random((200, 24)) < 0.15
    genotypes[200:400, :7] = 1
    archs = sorted({*map(canonical, genotypes)})
    assert "stem" in archs
    scores = dict(zip(archs, generator.random(len(archs)), strict=True))
    column = [[score] for score in scores.values()]
    write_synthetic_table(tmp_path, archs, column, replicates=[Replicate.standard(0)], space="full")
    found = nb.load(tmp_path).query_many(genotypes, "1fold")
    assert found.tolist() == [scores[canonical(genotype)] for genotype in genotypes]


def test_an_evaluator_counts_and_logs(bench):
    evaluator = bench.evaluator("cv", replicate=0, budget=17)
    scores = [evaluator(arch) for arch in (ARCHS[0], ARCHS[1], genotype_of(ARCHS[0]), ARCHS[2])]
    assert scores == [bench.query(ARCHS[i]).score for i in (0, 1, 0, 2)]
    assert (evaluator.spent, evaluator.done) == (15, True)
    assert evaluator(ARCHS[1]) == scores[1]
    with pytest.raises(BudgetSpent):
        evaluator(ARCHS[3])
    trajectory = evaluator.trajectory
    assert trajectory.archs == ARCHS[:3]
    assert trajectory.trainings.tolist() == trajectory.seconds.tolist() == [5, 10, 15]
    assert trajectory.values.tolist() == SCORES[:3, :5].tolist()
    assert trajectory.source_counts == {"table": 15, "surrogate": 0, "train": 0}


@pytest.mark.parametrize("row", [0, 5])
def test_held_out_scores_need_all_their_rows(bench, row):
    evaluator = bench.evaluator("1fold")
    evaluator(ARCHS[row])
    run = Run.of(evaluator, "by hand")
    expected = (SCORES[0, 15:].mean(), TEST_SCORES[0, 15:].mean()) if row == 0 else (None, None)
    assert (run.independent_score, run.test_score) == pytest.approx(expected)


def test_a_miss_names_the_replicates_and_the_command(nasnoise, folder):
    outcome = nasnoise("query", folder, ARCHS[5])
    assert outcome.code == 2
    assert f"{ARCHS[5]} that cv needs: partition 0, fold 1-2,4." in outcome.err
    assert (
        f"generate {folder} --data SCANS --arch {ARCHS[5]} --partitions 0 --folds 1-2,4\n"
        in outcome.err
    )


def test_a_miss_says_where_an_unfinished_table_is_complete(nasnoise, tmp_path):
    replicates = [Replicate.standard(number) for number in (0, 1, 3)]
    write_synthetic_table(tmp_path, CORE.architectures, replicates=replicates)
    for outcome in (nasnoise("search", tmp_path), nasnoise("query", tmp_path, ARCHS[0])):
        assert outcome.code == 2
        assert "unfinished: every configuration has replicates 0-1,3 of the 30" in outcome.err
        assert "  --setup 1fold --replicate 0 (or any of 0-1,3)\nTo train" in outcome.err
    runs = nasnoise(
        "search", tmp_path, "--setup", "1fold", "--replicate", 3, "--budget", 9, "--json"
    )
    assert {(r["replicate"], r["independent_score"]) for r in runs.json["runs"]} == {(3, None)}


def test_a_miss_says_what_the_architecture_has(nasnoise, folder):
    err = nasnoise("query", folder, ARCHS[5]).err
    assert f"{ARCHS[5]} has replicates 0,3,5-19,21-29 of" in err
    assert "--setup cv --replicate 5 (or any of 5-19,25-29)" in err
    assert "--setup 3cv --replicate 5 (or any of 5-9)" in err


@pytest.mark.parametrize("fallback", ["error", "train"])
@pytest.mark.parametrize(
    ("name", "option"), [("mine", "mine=FILE.py:FUNCTION"), ("nnunet", "nnunet")]
)
def test_a_miss_of_a_baseline_names_the_replicates_and_the_command(
    nasnoise, tmp_path, fallback, name, option
):
    replicates = [Replicate.standard(0)]
    write_synthetic_table(
        tmp_path, ["mine"], 0.5, replicates=replicates, samples={"baseline": ["mine"]}
    )
    for replicate, folds in ((0, "1-4" if name == "mine" else "0-4"), (5, "0-4")):
        outcome = nasnoise(
            "query", tmp_path, name, "--replicate", replicate, "--fallback", fallback
        )
        assert outcome.code == 2
        assert outcome.err.endswith(
            f"--baseline {option} --partitions {replicate // 5} --folds {folds}\n"
        )
    assert np.isnan(nb.load(tmp_path).query_many([name], "cv", 5)).all()
    assert nb.load(tmp_path).query("mine", "1fold").score == 0.5
    assert "not an architecture" in nasnoise("query", tmp_path, "yours").err


def test_an_unfinished_shipped_table_serves_the_examples(nasnoise, tmp_path, monkeypatch):
    monkeypatch.setattr(locations, "shipped_folder", lambda: tmp_path)
    replicates = [Replicate.standard(0)]
    write_synthetic_table(tmp_path / "hippocampus-core", CORE.architectures, replicates=replicates)
    for command in (["tables", "list"], ["tables", "show", "hippocampus-core"]):
        out = nasnoise(*command).out
        assert "every configuration has replicate 0 of the 30" in out
        assert "--setup 1fold --replicate 0\n" in out
    for command in (query.query, search.search):
        example = command.__doc__.partition("Example: nasnoise ")[2]
        assert nasnoise(*example.split(), "--json").json["table"] == "hippocampus-core"


def test_a_table_without_a_whole_replicate_says_so(nasnoise, tmp_path, monkeypatch):
    monkeypatch.setattr(locations, "shipped_folder", lambda: tmp_path)
    write_synthetic_table(tmp_path / "toy", ARCHS[:2], samples={"exhaustive": CORE.architectures})
    assert "unfinished: some of its configurations" in nasnoise("tables", "list").out
    assert "It has rows for 2 configurations" in nasnoise("query", "toy", ARCHS[2]).err


def test_a_tilde_that_names_no_user_is_part_of_the_name(nasnoise, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_synthetic_table("~old-table", ARCHS)
    assert nasnoise("query", "~old-table", ARCHS[0], "--json").json["table"] == "~old-table"
    assert nasnoise("tables", "show", "~no-table").code == 2
    assert nasnoise("data", "check", "~no-scans").code == 2


def test_the_query_command(nasnoise, folder, bench):
    document = nasnoise(
        "query", folder, ARCHS[0], "--setup", "1fold", "--replicate", 3, "--json"
    ).json
    assert (document["arch"], document["score"]) == (ARCHS[0], SCORES[0, 3])
    assert (document["values"], document["sources"]) == ([SCORES[0, 3]], ["table"])
    assert document["content_hash"] == bench.table.content_hash()
    assert f"{SCORES[0, :5].mean():.4f}" in nasnoise("query", folder, ARCHS[0]).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dV-uQ"], "not an architecture.*V VGG"),
        (["1,2,3"], "it has 3 values"),
        (["dV-\udcff"], "not an architecture"),
        (["dV-dV-dV"], "not in the space core"),
        ([ARCHS[0], "--setup", "5cv"], "1fold, cv, 3cv, independent"),
        ([ARCHS[0], "--replicate", 30], "0 to 29"),
        ([ARCHS[0], "--fallback", "guess"], "error, surrogate, train"),
        ([ARCHS[0], "--fallback", "surrogate"], "has no surrogate"),
        ([ARCHS[5], "--fallback", "train"], "folder with --data"),
    ],
)
def test_bad_queries_get_a_message(nasnoise, folder, arguments, message):
    outcome = nasnoise("query", folder, *arguments)
    assert outcome.code == 2
    assert re.search(message, outcome.err)


def test_an_unknown_table_gets_the_choices(nasnoise, tmp_path):
    assert "a shipped table" in nasnoise("query", "no-such-table", ARCHS[0]).err
    (tmp_path / "runs.csv").write_text("config,score\n")
    assert "nasnoise import" in nasnoise("query", tmp_path / "runs.csv", "a").err


def test_a_query_imports_nothing_heavy(folder):
    program = (
        f"import sys, nasnoise_bench as nb; nb.load(sys.argv[1]).query('{ARCHS[0]}');"
        "print({'pandas', 'scipy', 'sklearn', 'joblib', 'torch', 'SimpleITK'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", program, folder]) == b"set()\n"


def test_the_best_is_by_the_mean_of_all_replicates(tmp_path):
    scores = np.random.default_rng(0).uniform(0.5, 0.6, (4, 30))
    scores[1], scores[2, 7] = 0.99, 1.0
    scores[1, 29] = np.nan  # so it cannot be compared
    scores[3] = 0.9
    archs = ["dV-uV", "dR-uR", "dE-uE", "nnunet"]
    samples = {"chosen": archs[:3], "baseline": archs[3:]}
    best = nb.load(write_synthetic_table(tmp_path, archs, scores, samples=samples).folder).best()
    assert (best.arch, best.values) == ("dE-uE", tuple(scores[2]))


def test_cost_follows_the_network_and_the_epochs_and_is_near_the_real_seconds():
    bench = nb.load("prostate-full")
    fastest = bench.to_pandas().groupby("arch")["seconds"].min()
    sample = bench.table.samples()["shaped"][::10]
    ratios = [bench.query(arch, "1fold").cost / fastest[arch] for arch in sample]
    assert np.mean(abs(np.array(ratios) - 1) < 0.14) > 0.85
    one = bench.query(arch := bench.best().arch, "1fold", 3).cost
    assert bench.query(arch, "cv").cost == pytest.approx(5 * one)
    assert bench.evaluator().train(arch, epochs=10).cost == pytest.approx(one / 4)
