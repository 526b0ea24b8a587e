import numpy as np
import pytest

from nasnoise_bench.dice import case_dice, mean_dice

OVERLAP = [[3, 0], [1, 0], [2, 0], [0, 0]]
PREDICTED = [[4, 0], [2, 5], [2, 0], [0, 0]]
REFERENCE = [[6, 0], [2, 0], [2, 7], [0, 0]]


def test_a_class_absent_from_both_is_left_out_and_from_one_scores_zero():
    scores = case_dice(OVERLAP, PREDICTED, REFERENCE)
    np.testing.assert_allclose(scores, [0.6, 0.25, 0.5, np.nan])
    assert mean_dice(OVERLAP, PREDICTED, REFERENCE) == pytest.approx(0.45)
