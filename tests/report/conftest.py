import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="session")
def make_runs():
    """Later configurations are better, by one unit each."""

    def make(configs=60, seeds=4, noise=5.0):
        names = [f"c{i:05}" for i in range(configs)] if isinstance(configs, int) else configs
        frame = pd.MultiIndex.from_product([names, range(seeds)], names=["config", "seed"])
        scores = np.arange(len(frame)) // seeds + np.random.default_rng(0).normal(
            0, noise, len(frame)
        )
        return frame.to_frame(index=False).assign(score=scores)

    return make


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "made-up"
    write_synthetic_table(folder, get_space("core").architectures[:12])
    return folder
