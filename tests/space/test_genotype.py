import numpy as np
import pytest

from nasnoise_bench import InputError
from nasnoise_bench.space import canonical, genotype_of, get_space, is_shaped


def genotype(moves, blocks):
    return [*moves, *[0] * (12 - len(moves)), *blocks, *[0] * (12 - len(blocks))]


@pytest.mark.parametrize(
    ("moves", "blocks", "arch"),
    [
        ([], [], "stem"),
        ([1, 0, 2], [1, 2, 4], "dV-nR-uE"),
        ([0, 1, 0, 2], [0, 0, 0, 3], "dI-uX"),
        ([2, 2], [1, 0], "nV"),
        ([1] * 7, [0] * 6 + [2], "dI-dI-dI-dI-dI-nR"),
    ],
)
def test_repair_and_canonical_form(moves, blocks, arch):
    assert canonical(genotype(moves, blocks)) == arch


def test_every_spelling_gives_the_same_architecture():
    values = genotype([1, 0, 2], [1, 2, 4])
    text = ",".join(map(str, values))
    for spelling in (text, str(values), np.array(values), " DV-nr-Ue ", "nI-dV-nR-uE-uI"):
        assert canonical(spelling) == "dV-nR-uE"


def test_the_canonical_form_is_a_fixed_point():
    for arch in get_space("full").sample_many(300, seed=0):
        assert canonical(arch) == canonical(genotype_of(arch)) == arch


@pytest.mark.parametrize(
    ("arch", "cause"),
    [
        ("", "'' is not a cell"),
        ("dV-xR", "'xr' is not a cell"),
        ("-".join(["nV"] * 13), "13 cells"),
        ("1,2,3", "3 values"),
        ("1,a", "not whole numbers"),
        (genotype([3], []), "value 1 is 3"),
        (genotype([], [0, 5]), "value 14 is 5"),
        (genotype([-1], []), "value 1 is -1"),
        (genotype([0.5], []), "neither text nor whole numbers"),
        (None, "neither text nor whole numbers"),
    ],
)
def test_a_malformed_architecture_gets_its_cause_and_the_choices(arch, cause):
    with pytest.raises(InputError, match=f"{cause}.*EfficientNet"):
        canonical(arch)


def test_shaped_networks_end_on_the_two_finest_levels():
    assert [is_shaped(a) for a in ("stem", "dV", "dV-dV", "dV-dV-uI")] == [True, True, False, True]
