"""The three regressions on an architecture's features: its mean, its spread and its cost.

The first two average a model for each of five folds. They also give each architecture's prediction
by the one model that did not see it.
"""

import threading
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.tree import ExtraTreeRegressor
from threadpoolctl import threadpool_limits

from nasnoise_bench.arguments import count_threads
from nasnoise_bench.surrogate.export import regression_arrays
from nasnoise_bench.surrogate.model import Arrays

LEAST_SPREAD = 1e-6
_FOLDS = 5
_SPREAD_TREES = 16
_TREES, _QUICK_TREES, _TOTAL_RATE = 150, 20, 6


def fit_mean(
    features: NDArray, means: NDArray, weights: NDArray, seed: int, quick: bool = False
) -> tuple[Arrays, NDArray]:
    """Fit a ridge regression, and boosted trees on its residuals. Only trees that help are kept."""
    count = _QUICK_TREES if quick else _TREES
    stages = np.empty((count + 1, len(means)))
    one_at_a_time = threading.Lock()

    def fit_fold(seen: NDArray, unseen: NDArray) -> tuple[NDArray, NDArray]:
        with one_at_a_time:  # A ridge regression takes several times the memory of the trees.
            line = _fit_line(features[seen], means[seen], weights[seen])
            straight = line[0] + features @ line[1:]
        boosted = GradientBoostingRegressor(
            learning_rate=_TOTAL_RATE / count,
            n_estimators=count,
            max_depth=4,
            min_samples_leaf=10,
            subsample=0.6,
            max_features=0.25,
            init="zero",
            random_state=seed,
        ).fit(features[seen], (means - straight)[seen], weights[seen])
        stages[:, unseen] = straight[unseen]
        stages[1:, unseen] += list(boosted.staged_predict(features[unseen]))
        return line, boosted.estimators_.ravel()

    lines, trees = zip(*_for_each_fold(fit_fold, features, seed), strict=True)
    best = np.argmin((stages - means) ** 2 @ weights)
    kept = [tree for fold in trees for tree in fold[:best]]
    arrays = regression_arrays(np.mean(lines, axis=0), kept, _TOTAL_RATE / count / _FOLDS)
    return arrays, stages[best].clip(0, 1)


def fit_spread(
    features: NDArray, means: NDArray, sizes: NDArray, weights: NDArray, seed: int
) -> tuple[Arrays, NDArray]:
    """Fit a forest that predicts a residual's size from the predicted mean and the features."""
    inputs = np.column_stack([means, features]).astype(np.float32)
    held_out = np.empty(len(means))
    seeds = np.random.RandomState(seed).randint(2**31 - 1, size=_SPREAD_TREES)

    # The trees are grown singly, since scikit-learn's forest briefly clears Python's warning
    # filters. A forest on another thread then prints a false warning.
    def fit_fold(seen: NDArray, unseen: NDArray) -> list:
        known = inputs[seen], np.maximum(sizes[seen], LEAST_SPREAD), weights[seen]
        forest = [
            ExtraTreeRegressor(
                max_depth=10, min_samples_leaf=20, max_features=0.5, random_state=own
            ).fit(*known)
            for own in seeds
        ]
        held_out[unseen] = np.mean([tree.predict(inputs[unseen]) for tree in forest], axis=0)
        return forest

    trees = [tree for fold in _for_each_fold(fit_fold, features, seed) for tree in fold]
    return regression_arrays(np.zeros(inputs.shape[1] + 1), trees, 1 / len(trees)), held_out


def fit_seconds(features: NDArray, seconds: NDArray) -> Arrays:
    """Time adds up over blocks and transitions, which the features count."""
    return regression_arrays(_fit_line(features, seconds, np.ones(len(seconds))))


def _for_each_fold(fit: Callable[[NDArray, NDArray], Any], features: NDArray, seed: int) -> list:
    """Threads suffice, since scikit-learn grows its trees without the GIL."""
    folds = KFold(_FOLDS, shuffle=True, random_state=seed).split(features)
    # With fewer threads than folds, the last fold would leave all cores but one idle.
    threads = _FOLDS if count_threads(None) > 1 else 1
    # The threads of BLAS would only compete with these. Each fit saves and restores the filters of
    # warnings, so fits that overlap would leave the user's filters changed.
    with threadpool_limits(1), warnings.catch_warnings():
        return Parallel(threads, require="sharedmem")(delayed(fit)(*fold) for fold in folds)


def _fit_line(features: NDArray, targets: NDArray, weights: NDArray) -> NDArray:
    """The intercept, and then a weight for each feature."""
    ridge = RidgeCV(np.logspace(-2, 4, 13))
    ridge.fit(features.astype(float), targets, weights / weights.mean())
    return np.append(ridge.intercept_, ridge.coef_)
