"""A searcher's own answer is used, or its run is refused. The best mean never stands in for it."""

from contextlib import suppress
from functools import partial
from itertools import count

import pytest

import nasnoise_bench as nb
from nasnoise_bench.evaluator import BudgetSpent

OWN = "dI-uI"  # It is far from the best mean of any search.


def overspend(evaluator, seed):
    for draw in count():
        evaluator.train(evaluator.sample(draw))


def returns(evaluator, seed):
    overspend(evaluator, seed)
    return OWN


def returns_in_its_loop(evaluator, seed):
    for draw in count(step=2):
        if evaluator.done:
            return evaluator.name(OWN)
        evaluator.train(evaluator.sample(draw))
        evaluator.train(evaluator.sample(draw + 1))


def recommends_after_its_loop(evaluator, seed):
    while evaluator.spent < 1000:
        overspend(evaluator, seed)
    evaluator.recommend(OWN)


def recommends_after_a_handler(evaluator, seed):
    for draw in count():
        with suppress(KeyError):
            evaluator.train(evaluator.sample(draw))
    evaluator.recommend(OWN)


def returns_its_best(evaluator, seed):
    return max(map(evaluator.sample, range(99)), key=lambda point: evaluator.train(point).score)


def returns_its_first_good_one(evaluator, seed):
    return next(p for p in map(evaluator.sample, count()) if evaluator.train(p).score > 1)


def returns_if_it_found_one(evaluator, seed):
    found = overspend(evaluator, seed)
    return found or None


def recommends_in_a_helper(evaluator, seed):
    recommends_after_its_loop(evaluator, seed)


def recommends_in_its_loop(evaluator, seed):
    overspend(evaluator, seed)
    while not evaluator.done:
        evaluator.recommend(OWN)


def returns_nothing(evaluator, seed):
    if evaluator.budget == 1:
        return
    overspend(evaluator, seed)


def calls_a_helper_that_returns(evaluator, seed):
    returns(evaluator, seed)


def wrapped(function, *args):
    return function(*args)


def answer(function):
    return nb.replay("hippocampus-core", function, budget=5, runs=1)[0].arch


@pytest.mark.parametrize(
    "function",
    [
        returns,
        returns_in_its_loop,
        recommends_after_its_loop,
        recommends_after_a_handler,
        recommends_in_a_helper,
        returns_its_best,
        returns_its_first_good_one,
        returns_if_it_found_one,
        partial(wrapped, returns),
        lambda evaluator, seed: returns(evaluator, seed),
    ],
)
def test_a_function_that_was_still_to_answer_is_refused(function):
    with pytest.raises(nb.InputError, match=r"Catch .*BudgetSpent .*test_cut_off.py, line \d+"):
        answer(function)


@pytest.mark.parametrize(
    "function",
    [
        recommends_in_its_loop,
        returns_nothing,
        calls_a_helper_that_returns,
        partial(wrapped, overspend),
        lambda evaluator, seed: [evaluator.train(evaluator.sample(draw)) for draw in range(99)],
    ],
)
def test_a_function_without_an_answer_of_its_own_gets_the_best_mean(function):
    evaluator = nb.load("hippocampus-core").evaluator("3cv", budget=5)
    trainings = [evaluator.train(evaluator.sample(draw)) for draw in range(5)]
    assert answer(function) == max(trainings, key=lambda training: training.score).arch != OWN


def test_both_remedies_give_the_function_s_own_answer():
    def catches(evaluator, seed):
        with suppress(BudgetSpent):
            overspend(evaluator, seed)
        return OWN

    def recommends_first(evaluator, seed):
        evaluator.recommend(OWN)
        return returns(evaluator, seed)

    assert answer(catches) == answer(recommends_first) == OWN


def test_a_function_that_stalls_sees_done_in_time_to_return():
    def repeats(evaluator, seed):
        while not evaluator.done:
            evaluator.train("dR-nR-uR-nR", evaluator.replicates[0])
        return OWN

    [run] = nb.replay("hippocampus-core", repeats, budget=5, runs=1)
    assert (run.arch, run.stalled) == (OWN, True)
