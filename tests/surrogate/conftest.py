"""A made-up table of the space full, whose truth is known."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from nasnoise_bench.space import get_space, is_shaped
from nasnoise_bench.store.synthetic import write_synthetic_table
from nasnoise_bench.surrogate.fitting import fit
from nasnoise_bench.surrogate.observations import observe
from nasnoise_bench.surrogate.storage import save_surrogate


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """Unshaped networks are worse and thrice as noisy. The noise has a long lower tail, and
    networks with one first cell share a third of it. Only the first 1,000 have rows."""
    random = np.random.default_rng(0)
    archs = get_space("full").sample_many(1400)
    shaped = np.array(list(map(is_shaped, archs)))
    merit = np.array([arch.count("R") - arch.count("X") for arch in archs])
    means = 0.5 + 0.25 * shaped + 0.006 * merit
    shifts = np.linspace(-0.03, 0.03, 30)
    firsts = np.unique([arch[:2].replace("R", "V") for arch in archs], return_inverse=True)[1]
    luck = random.normal(0, (2 / 3) ** 0.5, (len(archs), 30))
    luck += random.normal(0, (1 / 3) ** 0.5, (firsts.max() + 1, 30))[firsts]
    noise = np.where(shaped, 0.01, 0.03)[:, None] * 2 * (np.exp(1 / 8) - np.exp(luck / 2))
    scores = (means[:, None] + shifts + noise).clip(0, 1)
    stored = np.where(np.arange(len(archs))[:, None] % 30 == np.arange(30), scores, np.nan)[:1000]
    stored[:120, ::4] = scores[:120, ::4]
    table = write_synthetic_table(
        tmp_path_factory.mktemp("world"), archs[:1000], stored, space="full"
    )
    surrogate = fit(observe(table))
    save_surrogate(surrogate, table)
    return SimpleNamespace(**locals(), new=slice(1000, None))


@pytest.fixture
def copy(world, tmp_path):
    return shutil.copytree(world.table.folder, tmp_path / "table")
