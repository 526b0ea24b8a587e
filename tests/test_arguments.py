import joblib
import numpy as np
import pytest

from nasnoise_bench.arguments import check_seed, count_threads
from nasnoise_bench.errors import InputError
from nasnoise_bench.generate.running.pool import count_workers


def test_threads_and_workers_both_keep_to_a_container_s_limit(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 37)
    assert count_threads(None) == count_workers(None) == 37


@pytest.mark.parametrize("bits", [32, 64])
def test_a_seed_is_a_whole_number_of_so_many_bits(bits):
    assert check_seed(np.uint64(2**bits - 1), bits) == 2**bits - 1
    for seed in -1, 2**bits:
        with pytest.raises(InputError, match=rf"from 0 to 2\^{bits} - 1"):
            check_seed(seed, bits)
    with pytest.raises(InputError, match="not a whole number"):
        check_seed(0.5, bits)
