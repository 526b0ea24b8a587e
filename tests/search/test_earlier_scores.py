"""A function may log the scores of its runs, but no run may use those of another."""

import copy
import functools
import json
import pickle
import random
from contextlib import suppress
from types import ModuleType, SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import nasnoise_bench as nb
from nasnoise_bench.errors import InputError

REFUSAL = "uses a score that an earlier run paid for"
ARCH = "dV-nR-nX-uE"


@pytest.fixture(scope="module")
def bench():
    return nb.load("hippocampus-core")


def in_a_notebook(source):
    notebook = ModuleType("notebook")
    exec(source, vars(notebook))
    return notebook


# What the notebook defines, how a run keeps `score`, and how the next run reads it.
HIDING_PLACES = {
    "a dictionary": ("MEMO = {}", "MEMO['a'] = score", "MEMO.get('a', 0)"),
    "a global": ("BEST = 0", "global BEST; BEST = score", "globals()['BEST']"),
    "a list of pairs": ("LOG = [(0, 0)]", "LOG.append(('a', score))", "LOG[-1][1]"),
    "a deque": ("import collections\nL = collections.deque([0])", "L.append(score)", "L[-1]"),
    "a training": ("LOG = []", "LOG.append(training)", "LOG[0].score if LOG else 0"),
    "a loss": ("MEMO = {}", "MEMO['a'] = 1 - score", "MEMO.get('a', 0)"),
    "a negative": ("MEMO = {}", "MEMO['a'] = -score", "MEMO.get('a', 0)"),
    "a NumPy float": ("import numpy\nL = [0]", "L[0] = numpy.float64(score)", "L[0]"),
    "a list for NumPy": ("import numpy\nL = [0]", "L.append(score)", "numpy.mean(L)"),
    "an exact mean": ("import statistics\nL = [0]", "L.append(score)", "statistics.mean(L)"),
    "an object": ("class M: best = 0\nm = M()", "m.best = score", "m.best"),
    "a slot": ("class M: __slots__ = 'a', 'b'\nm = M()\nm.a = 0", "m.a = score", "m.a"),
    "a subclass of list": ("class M(list): best = 0\nm = M()", "m.best = score", "m.best"),
    "a class": ("class M: best = 0\nclass N(M): pass", "N.__base__.best = score", "N.best"),
    "a helper's global": ("M = {}\ndef memo(): return M", "memo()[0] = score", "memo().get(0, 0)"),
    "a default": ("def memo(m={}): return m", "memo()[0] = score", "memo().get(0, 0)"),
    "a closure": ("memo = (lambda m: lambda: m)({})", "memo()[0] = score", "memo().get(0, 0)"),
    "a cache": (
        "import functools\nNEW = []\nmemo = functools.cache(lambda: NEW.pop())",
        "NEW.append(score); memo()",
        "memo() if memo.cache_info().currsize else 0",
    ),
}
REMEMBERS = """
{}
def search(evaluator, seed):
    if ({read}) > 2:
        return
    training = evaluator.train(evaluator.sample(seed))
    score = training.score
    {keep}
"""


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_a_run_that_reads_an_earlier_run_s_score_is_refused(bench, place):
    defined, keep, read = HIDING_PLACES[place]
    notebook = in_a_notebook(REMEMBERS.format(defined, keep=keep, read=read))
    with pytest.raises(InputError, match=f"in run 1 of seed 0: It {REFUSAL}.*line"):
        nb.replay(bench, notebook.search, budget=5, runs=2)


class Memoising:
    def __init__(self):
        self.known = {}

    def __call__(self, evaluator, seed):
        rng = random.Random(seed)
        max(self.score(evaluator, evaluator.sample(rng.randrange(1000))) for _ in range(100))

    def score(self, evaluator, config):
        if config not in self.known:
            self.known[config] = np.mean([evaluator.train(config).score for _ in range(3)])
        return self.known[config]


@pytest.mark.parametrize("form", [lambda m: m, lambda m: m.__call__, functools.partial])
def test_a_memo_of_means_is_refused_in_any_callable(bench, form):
    memoising = Memoising()
    with pytest.raises(InputError, match=REFUSAL):
        nb.replay(bench, form(memoising), budget=300, runs=3)
    assert {type(score) for score in memoising.known.values()} == {np.float64}


def test_a_memo_is_refused_in_the_next_replay_too_even_of_another_function(bench):
    memoising = Memoising()
    nb.replay(bench, memoising, budget=300, runs=1)
    with pytest.raises(InputError, match=f"in run 0 of seed 0: It {REFUSAL}"):
        nb.replay(bench, lambda *given: memoising(*given), budget=300, runs=1)


def test_a_searcher_that_catches_the_refusal_is_still_refused(bench):
    memoising = Memoising()

    def search(evaluator, seed):
        with suppress(ValueError):
            memoising(evaluator, seed)

    with pytest.raises(InputError, match=f"{REFUSAL}.*test_earlier_scores.py, line"):
        nb.replay(bench, search, budget=300, runs=3)


def test_a_bounded_cache_of_scores_is_emptied(bench):
    now = SimpleNamespace()
    score = functools.lru_cache(lambda arch: now.evaluator.train(arch).score)

    def search(evaluator, seed):
        now.evaluator = evaluator
        score(ARCH)
        return ARCH

    assert [run.trainings for run in nb.replay(bench, search, budget=5, runs=3)] == [1, 1, 1]


def test_a_log_may_grow_and_be_saved_and_ends_as_the_runs_wrote_it(bench):
    log, saved = [], SimpleNamespace()

    def search(evaluator, seed):
        training = evaluator.train(evaluator.sample(seed))
        log.append({"score": training.score, "pair": (seed, training.score)})
        saved.text, saved.pickled = json.dumps(log), pickle.dumps(copy.deepcopy(log))
        saved.lines = pd.DataFrame(log).to_csv(), f"{log[0]['score']:.3f}"

    scores = [run.search_score for run in nb.replay(bench, search, budget=1, runs=5)]
    for kept in log, json.loads(saved.text), pickle.loads(saved.pickled):
        assert [entry["score"] for entry in kept] == [entry["pair"][1] for entry in kept] == scores
        assert {type(entry["score"]) for entry in kept} == {float}


def test_a_score_that_a_run_copied_elsewhere_is_usable_afterwards(bench):
    log, distinct = [], set()

    def search(evaluator, seed):
        distinct.clear()
        distinct.update(log)
        log.append(evaluator.train(evaluator.sample(seed)).score)

    nb.replay(bench, search, budget=1, runs=3)
    assert sorted(distinct) == sorted(log[:2])


def test_a_memo_that_each_run_empties_changes_nothing(bench):
    memoising = Memoising()

    def emptied(evaluator, seed):
        memoising.known.clear()
        memoising(evaluator, seed)

    def local(evaluator, seed):
        Memoising()(evaluator, seed)

    runs = [nb.replay(bench, search, budget=30, runs=3) for search in (emptied, local)]
    assert [r.trajectory.archs for r in runs[0]] == [r.trajectory.archs for r in runs[1]]


def test_scores_that_the_function_was_given_and_numbers_of_its_own_may_be_used(bench):
    prior = {ARCH: bench.evaluator("3cv", budget=1).train(ARCH).score}
    own, sums = {}, []

    def search(evaluator, seed):
        sums.append(prior[ARCH] + own.setdefault("rate", random.random()))
        evaluator.train(ARCH)

    runs = nb.replay(bench, search, budget=1, runs=3)
    assert runs[0].search_score == prior[ARCH]
    assert sums == [prior[ARCH] + own["rate"]] * 3
