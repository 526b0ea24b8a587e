"""A seed's path is stored data: it is the same on every platform and in every version."""

import hashlib
from functools import cache

import pytest

import nasnoise_bench as nb
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.search import optimize

load = cache(nb.load)
# Before it has run any entrant again, a race answers otherwise than it did in the first release.
RACE_START = 40


def digest(archs):
    return hashlib.sha256(" ".join(archs).encode()).hexdigest()[:8]


def on_a_function(algorithm, budget):
    def rugged(x):
        return sum((7 * i + 3 * x[i] + x[i] * x[i - 5]) % 11 for i in range(24))

    evaluator = Evaluator.of_function(rugged, [3] * 12 + [5] * 12, budget)
    return digest(optimize(evaluator, algorithm, seed=1).trajectory.archs)


def on_a_table(table, algorithm, setup, budget):
    """What two runs evaluated, and their answers on the way."""
    archs = []
    for run in nb.replay(load(table), algorithm, setup, budget, runs=2, seed=1, workers=1):
        path = run.trajectory
        archs += [*path.archs, *path.best_archs[RACE_START if algorithm == "race" else 0 :]]
    return digest(archs)


@pytest.mark.parametrize(
    ("algorithm", "budget", "expected"),
    [
        ("random", 400, "1129a654"),
        ("ls", 400, "f6da1548"),
        ("tpe", 400, "39a2227c"),
        ("hyperopt", 40, "4d213d78"),
        ("race", 400, "2d86a9f4"),
        ("bayes", 400, "dc8baba9"),
        ("gomea", 2000, "f99e8cb5"),
        ("sagomea", 400, "e243d8fe"),
        ("evolution", 400, "d5fec36e"),
        ("halving", 400, "50f728ff"),
        ("recheck", 400, "82c7fc44"),
        ("hyperband", 400, "50f728ff"),
    ],
)
def test_paths_on_a_function(algorithm, budget, expected):
    assert on_a_function(algorithm, budget) == expected


@pytest.mark.parametrize(
    ("table", "algorithm", "setup", "budget", "expected"),
    [
        ("hippocampus-core", "random", "cv", "8T", "27da49ea"),
        ("hippocampus-core", "ls", "cv", "8T", "4e936576"),
        ("hippocampus-core", "tpe", "cv", "8T", "7be5d008"),
        ("hippocampus-core", "race", "3cv", "8T", "fbf7c8be"),
        ("acdc-full", "random", "1fold", "8T", "76f5c230"),
        ("acdc-full", "ls", "1fold", "8T", "52c1526a"),
        ("acdc-full", "tpe", "1fold", "8T", "81f8cad9"),
        ("acdc-full", "race", "3cv", "8T", "e66f0ddb"),
        ("hippocampus-core", "bayes", "3cv", "2T", "dd319315"),
        ("acdc-full", "bayes", "3cv", "T", "1868e5a3"),
        ("hippocampus-core", "gomea", "cv", "2T", "9697c2f4"),
        ("hippocampus-core", "sagomea", "cv", "2T", "083213fc"),
        ("hippocampus-core", "evolution", "cv", "2T", "1b418409"),
        ("hippocampus-core", "halving", "3cv", "2T", "deb8af31"),
        ("hippocampus-core", "recheck", "3cv", "2T", "1ef043db"),
        ("hippocampus-core", "hyperband", "3cv", "2T", "f6d42dee"),
        ("acdc-full", "gomea", "cv", "T", "18d38211"),
        ("acdc-full", "sagomea", "cv", "T", "39ee532a"),
        ("acdc-full", "evolution", "cv", "T", "69d5897e"),
        ("acdc-full", "halving", "3cv", "T", "e7d9a518"),
        ("acdc-full", "recheck", "3cv", "T", "c7a3ff5d"),
        ("acdc-full", "hyperband", "3cv", "T", "76fbcaf3"),
    ],
)
def test_paths_on_the_shipped_tables(table, algorithm, setup, budget, expected):
    assert on_a_table(table, algorithm, setup, budget) == expected


def test_bayes_is_frozen_with_its_ordered_variables_and_pauses():
    """Its held-out test counts only while its design stays as it was before that test."""
    runs = nb.replay("hippocampus-joint", "bayes", "3cv", "T", runs=4, seed=1, replicate=0)
    steps = (zip(run.trajectory.archs, run.trajectory.epochs, strict=True) for run in runs)
    assert digest(f"{arch} {epochs}" for run in steps for arch, epochs in run) == "0e720711"
