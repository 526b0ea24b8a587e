"""A user's own searcher, through `replay` and `search`."""

import inspect
import random
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pytest

import nasnoise_bench as nb
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.formats import load_results, save_results
from nasnoise_bench.report.search_folders import read_searches
from nasnoise_bench.search import Run, answer_frame, optimize, trajectory_frame, write_runs
from nasnoise_bench.search.output import read_search

ARCH = "dV-nR-nX-uE"


@pytest.fixture(scope="module")
def bench():
    return nb.load("hippocampus-core")


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """Losses on six seeds. The best corner was never run."""
    folder = tmp_path_factory.mktemp("losses")
    frame = pd.DataFrame(np.ndindex(3, 4, 6), columns=["a", "b", "seed"]).query("a + b > 0")
    frame.eval("loss = a + 0.3 * b + 0.01 * seed").to_csv(folder / "runs.csv", index=False)
    results = load_results(folder / "runs.csv", config=["a", "b"], score="loss", minimize=True)
    save_results(results, folder / "imported")
    return nb.load(folder / "imported")


def wander(evaluator, seed):
    rng = random.Random(seed)
    while not evaluator.done:
        evaluator.train([rng.randrange(size) for size in evaluator.cardinalities])


def test_each_run_has_its_own_seed_and_the_replicates_of_3cv(bench):
    seen = []

    def mine(evaluator, seed):
        seen.append((seed, evaluator.replicates))
        wander(evaluator, seed)

    runs = nb.replay(bench, mine, budget=10, runs=2)
    assert runs == nb.replay(bench, mine, budget=10, runs=2, workers=1)
    nb.replay(bench, mine, "cv", budget=10, runs=1, seed=1)
    assert [replicates for _, replicates in seen[1::3]] == [tuple(range(5, 20)), tuple(range(5))]
    assert len({seed for seed, _ in seen}) == 3 and all(0 <= seed < 2**31 for seed, _ in seen)
    run = runs[1]
    assert (run.algorithm, run.setup, run.trainings, run.table) == ("mine", "3cv", 10, bench.name)
    assert run.independent_score == bench.query(run.arch, "independent", 5).score
    assert not (run.stalled or run.exhausted)


def test_a_function_that_ignores_done_stops_at_its_budget(bench):
    def greedy(evaluator, seed):
        for arch in bench.space.architectures:
            evaluator(arch)

    [run] = nb.replay(bench, greedy, budget=50, runs=1)
    assert (run.evaluations, run.trainings) == (3, 45)


def recommends_too_late(evaluator, seed):
    for arch in nb.load("hippocampus-core").space.architectures:
        evaluator.train(arch)
    evaluator.recommend(ARCH)


def returning(value, recommends=False):
    def mine(evaluator, seed):
        wander(evaluator, seed)
        if recommends:
            evaluator.recommend(ARCH)
        return value

    return mine


def test_a_returned_configuration_is_the_answer(bench):
    answer = bench.query(ARCH)
    point = np.array(bench.space.point(ARCH))
    for value in ARCH, ARCH.lower(), point, answer.config, answer, bench.evaluator().train(ARCH):
        assert nb.replay(bench, returning(value), budget=5, runs=1)[0].arch == ARCH
    assert nb.replay(bench, lambda evaluator, seed: ARCH, runs=1)[0].arch == ARCH
    later = returning("dV-nV-nV-uV", recommends=True)
    assert nb.replay(bench, later, budget=5, runs=1)[0].arch == "dV-nV-nV-uV"


def test_an_answer_beside_its_score_or_as_floats_is_not_lost(bench):
    point, config = bench.space.point("dI-uI"), dict(bench.query("dI-uI").config)

    def answer(value, recommended=None):
        def mine(evaluator, seed):
            evaluator.train("dI-uI")
            evaluator.train("dR-nR-uR-nR")
            if recommended:
                evaluator.recommend(recommended)
            return value

        return nb.replay(bench, mine, budget=5, runs=1)[0].arch

    pairs = (point, 0.8), ["dI-uI", [32, 16, 8, 4, 2, 1]], {"name": "dI-uI", "config": config}
    indices = dict(zip(config, point, strict=True))
    for value in *pairs, config | {"score": 1}, indices, np.array(point, float):
        assert (answer(value), answer(value, ARCH)) == ("dI-uI", ARCH)
    for log in {"start": "dI-uI"}, ("dV-uV", 0.8), dict.fromkeys(config, 0.3), [99] * len(point):
        assert answer(log) == "dR-nR-uR-nR"


def test_a_noisy_objective_keeps_its_noise():
    def noisy(point):
        return np.random.rand()

    runs = [optimize(Evaluator.of_function(noisy, [3, 3], 2), wander) for _ in range(2)]
    assert runs[0].search_score != runs[1].search_score


def test_the_seed_fixes_the_global_generators_and_leaves_the_caller_s(bench):
    def mine(evaluator, seed):
        evaluator.train(evaluator.sample(np.random.randint(1000) + random.randrange(1000)))

    answers = []
    for own in 1, 2:
        random.seed(own)
        np.random.seed(own)
        answers.append([run.arch for run in nb.replay(bench, mine, budget=5, runs=4)])
        assert random.random() == random.Random(own).random()
        assert np.random.rand() == np.random.RandomState(own).rand()
    assert answers[0] == answers[1] and len(set(answers[0])) > 1


def test_another_process_gets_no_free_trainings(bench, monkeypatch):
    def forked(evaluator, seed):
        with monkeypatch.context() as child:
            child.setattr("os.getpid", lambda: -1)
            evaluator.train(ARCH)

    with pytest.raises(nb.InputError, match="would not be paid for"):
        nb.replay(bench, forked, budget=5, runs=1)


def test_two_searchers_of_one_name_are_not_pooled(bench, tmp_path):
    first, second = (nb.replay(bench, returning(a), budget=5, runs=2) for a in (ARCH, "dV-uV"))
    write_runs(first, tmp_path / "first")
    write_runs(second, tmp_path / "second")
    write_runs(first + second, tmp_path / "both")
    with pytest.raises(nb.InputError, match="Two searches called mine"):
        answer_frame(first + second)
    for names in ["first", "second"], ["both"]:
        with pytest.raises(nb.InputError, match="Two searches called mine"):
            read_searches([tmp_path / name for name in names])
    more = nb.replay(bench, returning("dV-uV"), budget=5, runs=2, seed=1)
    assert len(answer_frame(first + more)) == 4


def test_options_reach_a_function_and_are_checked(bench):
    def picks(evaluator, seed, index, *, offset=0):
        return [0] * 5 + [index + offset]

    [run] = nb.replay(bench, picks, runs=1, options={"index": 1, "offset": 2})
    assert run.config["block04"] == "xception" and run.options == {"index": 1, "offset": 2}
    with pytest.raises(nb.InputError, match=r"does not take .*size.* It has: index, offset"):
        nb.replay(bench, picks, options={"size": 1})
    paths = [
        nb.replay(bench, "evolution", budget=200, runs=1, options=options)[0].trajectory.archs
        for options in (None, {"population": 20}, {"population": 5})
    ]
    assert paths[0] == paths[1] != paths[2] and paths[0][:5] == paths[2][:5]


def test_what_is_no_configuration_leaves_the_answer_as_it_was(bench):
    def overspends(evaluator, seed):
        evaluator.recommend(ARCH)
        recommends_too_late(evaluator, seed)

    assert nb.replay(bench, overspends, budget=5, runs=1)[0].arch == ARCH
    expected = nb.replay(bench, wander, budget=5, runs=1)[0].arch
    logs = [], [0.8] * 6, [ARCH, "dV-uV"], [[0] * 6] * 6, np.eye(6), {}, {"trials": 5}
    for value in 0.8, "done", (0.8, 5), np.array(1), *logs:
        assert nb.replay(bench, returning(value), budget=5, runs=1)[0].arch == expected


def test_a_function_cannot_see_held_out_scores_through_a_run(bench):
    def peek(evaluator, seed):
        evaluator.recommend(ARCH)
        for inner in (Run.of(evaluator, "peek"), optimize(evaluator, "random")):
            assert (inner.independent_score, inner.test_score) == (None, None)
            assert inner.held_out == {ARCH: (None, None)} and not inner.held_out_parts

    [run] = nb.replay(bench, peek, budget=15, runs=1)
    assert run.independent_score == bench.query(ARCH, "independent").score


def repeats(evaluator, seed):
    while not evaluator.done:
        evaluator.train(ARCH)


def repeats_whole_evaluations(evaluator, seed):
    while True:
        evaluator(ARCH)


def swallows_errors(evaluator, seed):
    while True:
        with suppress(Exception):
            evaluator.train(ARCH)


def waits(evaluator, seed):
    evaluator(ARCH)
    while not evaluator.done:
        pass


@pytest.mark.parametrize("function", [repeats, repeats_whole_evaluations, swallows_errors, waits])
def test_one_that_only_repeats_itself_is_ended_and_says_so(bench, function):
    [run] = nb.replay(bench, function, runs=1)
    assert (run.arch, run.trainings, run.stalled, run.exhausted) == (ARCH, 15, True, False)
    assert run.to_dict()["stalled"]


def test_an_exception_names_the_task_the_run_and_the_line(bench):
    def fragile(evaluator, seed):
        evaluator.train(ARCH)
        return 1 / (evaluator.replicates[0] - 10)

    message = "fragile failed on hippocampus-core, in run 2 .*ZeroDivisionError.*test_functions.py"
    with pytest.raises(nb.InputError, match=message) as caught:
        nb.replay(bench, fragile)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def generates(evaluator, seed):
    yield ARCH


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda evaluator: None, r"\(evaluator, seed\)"),
        (generates, "without `yield`"),
        (lambda evaluator, seed: 0.8, "no answer on hippocampus-core"),
        (lambda evaluator, seed: evaluator.train(ARCH, 15), "run 0 .*cannot use replicate 15"),
        (7, "no algorithm 7"),
    ],
)
def test_a_mistaken_function_gets_a_message(bench, function, message):
    with pytest.raises(nb.InputError, match=message):
        nb.replay(bench, function)


def test_an_answer_needs_no_training(bench, tmp_path):
    def proxy(evaluator, seed, trainings):
        evaluator.recommend(ARCH)
        for draw in range(trainings):
            evaluator.train(evaluator.sample(draw), epochs=10)

    for trainings in (0, 3):
        runs = nb.replay(bench, partial(proxy, trainings=trainings), runs=2)
        run = runs[0]
        assert (run.algorithm, run.arch, run.search_score) == ("proxy", ARCH, None)
        assert run.trainings == trainings / 4
        assert run.answer_at(0).independent_score == bench.query(ARCH, "independent").score
        assert trajectory_frame(runs)["best_arch"].tolist() == [ARCH] * 2 * trainings
        write_runs(runs, tmp_path)
        assert read_search(tmp_path).runs[0]["arch"] == ARCH
        assert not any("NaN" in path.read_text() for path in tmp_path.rglob("*.json"))


def test_on_imported_results_a_function_sees_half_and_skips_what_is_lacking(imported):
    def mine(evaluator, seed):
        assert evaluator.replicates == (0, 1, 2) and evaluator.checkpoints == ()
        assert evaluator.name([0, 0]) is None
        assert all(evaluator.name(evaluator.sample(draw)) for draw in range(50))
        lacking = evaluator.train([0, 0])
        assert np.isnan(lacking.score) and evaluator.spent == 0
        evaluator.recommend(lacking.arch)
        wander(evaluator, seed)

    [run] = nb.replay(imported, mine, runs=1)
    assert (run.setup, run.genotype, run.trainings) == ("half", (0, 1), 33)
    assert (run.search_score, run.independent_score) == pytest.approx((0.31, 0.34))
    assert run.exhausted and run.skipped and not run.stalled
    with pytest.raises(nb.InputError, match="It has none"):
        imported.evaluator().train([0, 1], epochs=10)


@pytest.mark.parametrize("algorithm", ["race", "tpe"])
def test_the_setup_half_can_be_asked_for(imported, bench, algorithm):
    [run] = nb.replay(imported, algorithm, "half", runs=1)
    assert (run.setup, run.search_score) == ("half", pytest.approx(0.31))
    [half], [whole] = (nb.replay(bench, algorithm, setup, 60, 1) for setup in ("half", "3cv"))
    assert half.trajectory.archs == whole.trajectory.archs


@pytest.mark.parametrize("name", ["hippocampus-core", "imported"])
def test_any_searcher_can_be_reshuffled(bench, imported, name):
    bench = imported if name == "imported" else bench
    [run] = nb.replay(bench, "ls", "reshuffled", budget=11, runs=1)
    trajectory, count = run.trajectory, 3 if name == "imported" else 15
    assert trajectory.replicates.ravel().tolist() == [i % count for i in range(11)]
    for i, (arch, score) in enumerate(zip(trajectory.archs, trajectory.scores, strict=True)):
        assert score == bench.query(arch, "1fold", i % count).score


def test_a_function_searches_a_surrogate_and_any_function():
    [run] = nb.replay("acdc-full", wander, budget=20, runs=1)
    assert (run.sources["surrogate"], run.independent_source) == (20, "surrogate")
    assert optimize(Evaluator.of_function(sum, [2, 3], 6), wander).genotype == (1, 2)


def test_the_command_runs_a_function_from_a_file(nasnoise, bench, tmp_path):
    file = tmp_path / "my searcher.py"
    sources = "".join(map(inspect.getsource, (wander, repeats)))
    file.write_text(f"import random\nARCH = {ARCH!r}\nprint('loaded')\n{sources}")
    search = "search", "hippocampus-core", "--budget", 20, "--runs", 2, "--algorithm"
    printed = nasnoise(*search, f"{file}:wander", "--json").json["runs"]
    runs = nb.replay(bench, wander, budget=20, runs=2)
    assert [(r["algorithm"], r["arch"]) for r in printed] == [("wander", r.arch) for r in runs]
    assert "2 of 2 runs were ended early" in nasnoise(*search, f"{file}:repeats").out
    (tmp_path / "broken.py").write_text("\nimport no_such_module\n")
    for text, message in [
        (f"{file}:other", "It has: wander, repeats"),
        (file, "FILE.py:FUNCTION"),
        (f"{tmp_path}/gone.py:f", "no file"),
        (f"{tmp_path}/broken.py:f", "broken.py, line 2"),
    ]:
        outcome = nasnoise(*search, text)
        assert (outcome.code, outcome.out) == (2, "") and message in outcome.err


def test_the_command_says_so_when_nothing_was_trained(nasnoise, tmp_path):
    file = tmp_path / "guess.py"
    file.write_text(f"def guess(evaluator, seed):\n    return {ARCH!r}\n")
    printed = nasnoise("search", "hippocampus-core", "--runs", 1, "--algorithm", f"{file}:guess")
    assert "Trainings: none." in printed.out
