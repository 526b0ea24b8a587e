from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest

from nasnoise_bench.analysis import case_sampling
from nasnoise_bench.analysis.noise.case_sampling import sampling_from_deviations
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats import load_results


@pytest.mark.parametrize(
    ("table", "options"),
    [("acdc-full", {}), ("prostate-core", {"cells": "crossed", "score": "test_dice"})],
)
def test_a_table_s_deviations_give_the_figures_of_all_its_cases(table, options):
    results = load_results(table, **options)
    found = sampling_from_deviations(results.parts["case_deviations"](), results.frame)
    expected = case_sampling(results.cases)
    assert np.hstack(astuple(found)) == pytest.approx(np.hstack(astuple(expected)), rel=1e-5)


@pytest.fixture
def cases(rng):
    case = np.arange(40)
    return pd.DataFrame({"config": "a", "case": case, "split": case % 5, "score": rng.random(40)})


def test_a_case_without_a_subject_is_its_own(cases):
    some = cases.assign(subject=cases["case"].where(cases["case"] < 5))
    assert case_sampling(some) == case_sampling(cases)


def test_scores_must_be_numbers(cases):
    with pytest.raises(InputError, match="must be numbers"):
        case_sampling(cases.assign(score="failed"))
