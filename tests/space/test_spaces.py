import itertools

import pytest

from nasnoise_bench import InputError
from nasnoise_bench.space import get_space, is_shaped

CORE, FULL = get_space("core"), get_space("full")


def test_core_has_2500_genotypes_and_2275_networks():
    points = list(itertools.product(*map(range, CORE.cardinalities)))
    assert len(points) == 2500
    assert tuple(sorted({CORE.decode(point) for point in points})) == CORE.architectures
    assert len(CORE.architectures) == 2275
    assert all(arch in FULL for arch in CORE.architectures)
    assert "dV-dV-uV-uV" in CORE
    assert "nV" not in CORE


def test_about_half_of_full_is_shaped():
    assert FULL.cardinalities == (3,) * 12 + (5,) * 12
    assert 0.45 < sum(map(is_shaped, FULL.sample_many(2000))) / 2000 < 0.55
    assert all(map(is_shaped, FULL.sample_many(50, shaped=True)))


def test_a_seed_gives_the_same_sample_for_ever():
    # Plans name their architectures by seed.
    assert CORE.sample_many(2, seed=3) == ("dE-dR-nX-uI", "dE-uI-nV")
    assert FULL.sample(seed=3, shaped=True) == "nE-dV-uE-nR-nX-nV-dR-uV-dV-uR"


def test_a_larger_sample_extends_a_smaller_one():
    assert CORE.sample_many(2275, seed=1)[:40] == CORE.sample_many(40, seed=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: get_space("tiny"), "core, full"),
        (lambda: CORE.sample_many(2276), "1 to 2275"),
        (lambda: FULL.architectures, "too large"),
        (lambda: CORE.decode([0] * 5), "6 whole numbers"),
        (lambda: CORE.decode([2, 0, 0, 0, 0, 0]), "not a point"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()
