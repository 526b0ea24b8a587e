import pytest

from nasnoise_bench.report import plot_architecture
from nasnoise_bench.space import build_graph, genotype_of, get_space


def arrows(ax, kind):
    return [patch for patch in ax.patches if patch.get_label() == kind]


def test_blocks_stand_on_the_level_that_they_work_on(ax):
    plot_architecture(ax, "dV-dR-uX-uI")
    boxes = [(text.get_text(), text.get_position()[1]) for text in ax.texts]
    assert boxes == [
        ("Stem", 0),
        ("VGG", 0),
        ("ResNet", 1),
        ("Xception", 2),
        ("Identity", 1),
        ("Head", 0),
    ]


def test_skips_span_the_blocks_that_they_pass(ax):
    plot_architecture(ax, "dV-dR-uX-uI")
    passed = []
    for arrow in arrows(ax, "skip"):
        x = arrow.get_path().get_extents().intervalx
        passed.append([t.get_text() for t in ax.texts if x.min() < t.get_position()[0] < x.max()])
    assert passed == [["ResNet", "Xception"], ["VGG", "ResNet", "Xception", "Identity"]]


@pytest.mark.parametrize("arch", ["stem", *get_space("full").sample_many(6)])
def test_arrows_match_the_layers_that_train(ax, arch):
    plot_architecture(ax, arch)
    layers = build_graph(arch, width=4, modalities=1, classes=2, size=(64, 64)).layers[2:]
    assert len(arrows(ax, "skip")) == sum(layer.op == "mean" for layer in layers)
    assert len(arrows(ax, "up")) == sum(layer.op == "transposed" for layer in layers)
    assert len(arrows(ax, "down")) == sum(
        (layer.op, layer.stride) == ("conv", 2) for layer in layers
    )


def test_a_genotype_draws_as_its_string(nasnoise, tmp_path):
    assert nasnoise("draw", "dV-nR-uE", "-o", tmp_path / "new" / "a.svg").code == 0
    nasnoise("draw", ",".join(map(str, genotype_of("dV-nR-uE"))), "-o", tmp_path / "b.svg")
    assert (tmp_path / "new" / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


@pytest.mark.parametrize(
    ("arch", "name", "cause"), [("dQ", "net.svg", "not a cell"), ("dV", "net.txt", ".svg or .pdf")]
)
def test_bad_input(nasnoise, tmp_path, arch, name, cause):
    outcome = nasnoise("draw", arch, "-o", tmp_path / name)
    assert outcome.code == 2
    assert cause in outcome.err
    assert not list(tmp_path.iterdir())
