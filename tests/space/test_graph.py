import random

import pytest

from nasnoise_bench.space import build_graph, canonical, cells_of, get_space, skip_sources
from nasnoise_bench.training.network import initial_weights


def graph_of(arch, size=(48, 32)):
    return build_graph(arch, width=8, modalities=2, classes=3, size=size)


def test_genotypes_with_one_canonical_form_build_one_graph():
    draw = random.Random(0)
    graphs = {}
    for _ in range(1500):
        moves, blocks = [0] * 12, [0] * 12
        for cell in draw.sample(range(12), 3):
            moves[cell], blocks[cell] = draw.randrange(3), draw.randrange(3)
        graphs.setdefault(canonical(moves + blocks), []).append(graph_of(moves + blocks))
    assert max(map(len, graphs.values())) > 10
    assert all(set(same) == {graph_of(arch)} for arch, same in graphs.items())
    assert len({same[0] for same in graphs.values()}) == len(graphs)


def test_skips_follow_the_two_rules():
    for arch in get_space("full").sample_many(300):
        cells = cells_of(arch)
        levels = [0, *(cell.level for cell in cells)]
        for previous, source in enumerate(skip_sources(cells)):
            level, expected = levels[previous], set()
            if previous > 0 and levels[previous - 1] > level:
                expected.add(max(i for i in range(previous) if levels[i] == level))
            if previous > 0 and levels[previous - 1] == level:
                expected.add(previous - 1)
            assert expected == {source} - {None}


def test_a_small_u_net_layer_by_layer():
    layers = graph_of("dI-uI", size=(21, 10)).layers
    assert [(layer.op, layer.inputs, layer.channels, layer.size) for layer in layers] == [
        ("input", (), 2, (21, 10)),
        ("conv", (0,), 8, (11, 5)),
        ("norm", (1,), 8, (11, 5)),
        ("conv", (2,), 16, (6, 3)),
        ("norm", (3,), 16, (6, 3)),
        ("transposed", (4,), 8, (11, 5)),
        ("norm", (5,), 8, (11, 5)),
        ("mean", (6, 2), 8, (11, 5)),
        ("head", (7,), 3, (21, 10)),
    ]


@pytest.mark.parametrize(
    ("arch", "parameters"),
    [
        ("nV", 2 * (9 * 64 + 16)),
        ("nR", 2 * (9 * 64 + 16)),
        ("nX", 2 * (9 * 8 + 64 + 16)),
        ("nE", (128 + 32) + (9 * 16 + 32) + (32 + 2 + 32 + 16) + (128 + 16)),
    ],
)
def test_the_parameters_of_each_block(arch, parameters):
    assert graph_of(arch).parameters - graph_of("stem").parameters == parameters


@pytest.mark.torch
def test_counts_agree_with_pytorch():
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    from nasnoise_bench.training.torch_module import GraphModule

    for arch in get_space("full").sample_many(8, seed=2):
        graph = graph_of(arch, size=(37, 42))
        module = GraphModule(graph, initial_weights(graph, 0)).eval()
        assert tuple(tuple(p.shape) for p in module.parameters()) == graph.weight_shapes
        with FlopCounterMode(display=False) as counter:
            assert module(torch.zeros(1, 2, 37, 42)).shape == (1, 3, 37, 42)
        assert counter.get_total_flops() == graph.flops
