"""Scoring on the device against scoring in NumPy, which the CPU's engines use."""

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from nasnoise_bench.data.arrays import Slices, WholeScan, WholeScans
from nasnoise_bench.training import device_scoring
from nasnoise_bench.training.device_scoring import DeviceScorer
from nasnoise_bench.training.scoring import HostScorer

pytestmark = pytest.mark.torch
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
# A slice's size and its mask's: larger than the window, smaller, and one of each.
SIZES = [((29, 21), (40, 17)), ((7, 5), (7, 5)), ((9, 30), (13, 30))]


def scans(random):
    def scan(size, own):
        images = random.normal(size=(2, 2, *size)).astype(np.float32)
        mask = random.integers(0, 3, (2, *own), np.uint8)
        labels = np.zeros((2, *size), np.uint8)
        return WholeScan(images, labels, mask, np.bincount(mask.ravel())[1:] + 3)

    return WholeScans(tuple(scan(*sizes) for sizes in SIZES), (12, 10))


def slices(random):
    images = random.normal(size=(7, 2, 12, 10)).astype(np.float32)
    labels = random.integers(0, 3, (7, 12, 10), np.uint8)
    return Slices(images, labels, np.array([0, 4, 5]), np.full((3, 2), 200))


def softmax_of(windows):
    """It depends on the place in the window, so that blending matters."""
    ramp = torch.linspace(-1, 1, 120, device=windows.device).reshape(12, 10)
    return torch.stack([windows[:, 0], windows[:, 1], windows.sum(1) * ramp], dim=1).softmax(1)


def add_on_host(windows, out):
    out += softmax_of(torch.tensor(windows)).numpy()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("cases", [scans, slices])
def test_the_device_counts_the_same_voxels(cases, device, monkeypatch):
    monkeypatch.setattr(device_scoring, "_WINDOWS_AT_ONCE", 16)
    scored, found = cases(np.random.default_rng(0)), []
    contenders = (HostScorer(scored), add_on_host), (DeviceScorer(scored, device), softmax_of)
    for scorer, predict in contenders:
        total = scorer.empty()
        assert not scorer.score(total).predicted.any()
        scorer.add(predict, total)
        scorer.add(predict, total)
        found.append(scorer.score(total))
    assert found[0].overlap.all()
    np.testing.assert_array_equal(found[1].overlap, found[0].overlap)
    np.testing.assert_array_equal(found[1].predicted, found[0].predicted)
    assert found[1].dice == found[0].dice
