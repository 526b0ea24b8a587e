import numpy as np
import pytest
from scipy import ndimage

from nasnoise_bench.data.arrays import WholeScan, WholeScans
from nasnoise_bench.training.scoring import add_softmax, count_windows, empty_softmax, score


def one_scan(images, mask=None, reference=(1, 1), window=(16, 8)):
    labels = np.zeros((len(images), *images.shape[2:]), np.uint8)
    mask = labels if mask is None else mask
    return WholeScans((WholeScan(images, labels, mask, np.array(reference)),), window)


@pytest.mark.parametrize(
    ("size", "windows"), [((16, 8), 1), ((5, 3), 1), ((33, 7), 4), ((40, 21), 20)]
)
def test_windows_are_put_back_where_they_came_from(size, windows):
    images = np.random.default_rng(0).random((4, 3, *size), np.float32)
    scans, seen = one_scan(images), []

    def echo(some, out):
        seen.extend(some)
        out += some

    total = empty_softmax(scans)
    add_softmax(echo, scans, total)
    add_softmax(echo, scans, total)
    np.testing.assert_allclose(total[0], 2 * images, rtol=1e-5)
    assert len(seen) / 2 == count_windows(scans) == 4 * windows


def test_overlapping_windows_have_nnunets_gaussian_weights():
    def first_window_says_one(some, out):
        out[0] += 1

    scans = one_scan(np.zeros((1, 1, 48, 8), np.float32), window=(32, 8))
    total = empty_softmax(scans)
    add_softmax(first_window_says_one, scans, total)
    bell = ndimage.gaussian_filter(np.eye(32)[16], 32 / 8, mode="constant")
    np.testing.assert_allclose(total[0][0, 0, 16:32, 3], bell[16:] / (bell[16:] + bell[:16]), 1e-4)


@pytest.mark.parametrize("own", [(20, 14), (31, 9), (7, 30)])
@pytest.mark.torch
def test_the_score_is_counted_on_the_scans_own_grid(own):
    import torch

    softmax = np.random.default_rng(1).random((2, 3, 20, 14), np.float32)
    resized = torch.nn.functional.interpolate(torch.tensor(softmax), own, mode="bilinear")
    mask = resized.argmax(1).numpy().astype(np.uint8)
    counts = np.bincount(mask.ravel())[1:]
    # Twice as many reference voxels lie outside the crop.
    found = score([softmax], one_scan(softmax, mask, 3 * counts))
    assert found.overlap.tolist() == found.predicted.tolist() == [counts.tolist()]
    assert found.dice == 0.5
