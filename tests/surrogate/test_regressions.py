import sys
import warnings

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import KFold

from nasnoise_bench.surrogate import regressions

RNG = np.random.default_rng(0)
FEATURES, (MEANS, SIZES, WEIGHTS) = RNG.integers(0, 4, (200, 60)), RNG.uniform(0.1, 1, (3, 200))


def test_the_forest_of_spreads_is_that_of_scikit_learn():
    _, held_out = regressions.fit_spread(FEATURES, MEANS, SIZES, WEIGHTS, seed=3)
    inputs = np.column_stack([MEANS, FEATURES])
    forest = ExtraTreesRegressor(
        16, max_depth=10, min_samples_leaf=20, max_features=0.5, random_state=3
    )
    for seen, unseen in KFold(5, shuffle=True, random_state=3).split(inputs):
        forest.fit(inputs[seen], SIZES[seen], WEIGHTS[seen])
        np.testing.assert_allclose(held_out[unseen], forest.predict(inputs[unseen]))


def test_fitting_on_threads_leaves_the_user_s_warnings_alone(monkeypatch, request, recwarn):
    monkeypatch.setattr(regressions, "count_threads", lambda _: 2)
    usual = sys.getswitchinterval()
    request.addfinalizer(lambda: sys.setswitchinterval(usual))
    sys.setswitchinterval(1e-5)  # so that the fits overlap often
    filters = list(warnings.filters)
    for seed in range(10):
        regressions.fit_spread(FEATURES, MEANS, SIZES, WEIGHTS, seed)
        regressions.fit_mean(FEATURES, MEANS, WEIGHTS, seed, quick=True)
        assert warnings.filters == filters
    assert not recwarn.list
