"""A table stores what its user said about the scans, and an earlier table keeps its reading."""

import json

import numpy as np
import pytest
from PIL import Image

from nasnoise_bench import InputError
from nasnoise_bench.data.reading.dataset import open_dataset
from nasnoise_bench.generate import cohort
from nasnoise_bench.generate.cohort import create_table_from_scans, row_maker_for
from nasnoise_bench.generate.planning.choices import Choices
from nasnoise_bench.generate.planning.plan_file import read_plan
from nasnoise_bench.store import open_table

ROWS, COLUMNS = np.indices((32, 32))
LEFT, RIGHT = (np.hypot(ROWS - 16, COLUMNS - centre) < 6 for centre in (9, 23))


def write(folder, image, masks, cases=range(6)):
    """The names may hold the case's number, and its person's and visit's."""
    for number in cases:
        noise = np.random.default_rng(number).integers(0, 200, LEFT.shape, np.uint8)
        for name, pixels in {image: noise, **masks}.items():
            path = folder / name.format(number, *divmod(number, 2))
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(path, tiffinfo={262: 0})
    return folder


def test_labels_and_distinct_people_are_said_once(nasnoise, tmp_path):
    name = "p{1}_visit{2}.png"
    mask = np.select([LEFT, RIGHT], [0, 100], 255).astype(np.uint8)
    scans = write(tmp_path / "scans", f"images/{name}", {f"masks/{name}": mask})
    command = "generate", tmp_path / "table", "--data", scans, "--sample", 1, "--dry-run"
    refused = nasnoise(*command)
    assert refused.code == 2
    assert "--labels background=255" in refused.err and "--subjects distinct" in refused.err
    assert nasnoise(*command, "--labels", "background=255", "--subjects", "distinct").code == 0

    (tmp_path / "plan.toml").write_text(
        'space = "core"\n[dataset]\nsubjects = "distinct"\nlabels = "background=255,a=100,b=0"\n'
        '[[part]]\nname = "exhaustive"\narchs = "all"\npartitions = 0\n'
    )
    create_table_from_scans(tmp_path / "table", scans, read_plan(tmp_path / "plan.toml")[0])
    table, said = open_table(tmp_path / "table"), []
    assert table.info.dataset.classes == ("a", "b")
    labels = row_maker_for(table, scans, notify=said.append).prepared.slices(["p0_visit0"]).labels
    assert (labels[0, 32, [0, 18, 46]].tolist(), said) == ([0, 2, 1], [])
    with pytest.raises(InputError, match="was made with --labels 'background=255,a=100,b=0'"):
        row_maker_for(table, scans, Choices(labels="background=255"))


def test_a_test_folder_gives_the_test_subjects(tmp_path):
    for split, cases in (("train", range(5)), ("test", (5, 6))):
        write(tmp_path / "scans" / split, "images/c{}.png", {"masks/c{}.png": LEFT}, cases)
    dataset = create_table_from_scans(tmp_path / "table", tmp_path / "scans").info.dataset
    assert (len(dataset.cases), [case.id for case in dataset.test_cases]) == (5, ["c5", "c6"])


@pytest.mark.parametrize(
    ("image", "masks", "mask_hash", "doubt"),
    [
        (
            "images/c{}.png",
            {"masks/c{}.tif": ~LEFT},
            "2dff700217010c43",
            "black and white exchanged",
        ),
        (
            "c{}/images/a.png",
            {"c{}/masks/liver.png": LEFT, "c{}/masks/spleen.png": RIGHT},
            "8a311d7931fd3a7e",
            "are read as one",
        ),
    ],
)
def test_a_table_from_before_the_labels_keeps_its_masks(
    tmp_path, monkeypatch, image, masks, mask_hash, doubt
):
    """The hashes are those that the release stored for these masks."""
    scans = write(tmp_path / "scans", image, masks)
    with monkeypatch.context() as patch:
        patch.setattr(cohort, "_open", lambda *_: open_dataset(scans, early=True))
        patch.setattr(cohort.audit, "warnings", lambda *_: ())
        create_table_from_scans(tmp_path / "table", scans)
    document = json.loads((tmp_path / "table/table.json").read_text())
    assert document["dataset"]["cases"][0]["mask_hash"] == mask_hash
    del document["dataset"]["labels"]
    (tmp_path / "table/table.json").write_text(json.dumps(document))
    said = []
    with pytest.raises(InputError, match=f"--as-before.*{doubt}"):
        row_maker_for(open_table(tmp_path / "table"), scans)
    row_maker_for(open_table(tmp_path / "table"), scans, notify=said.append, as_before=True)
    assert doubt in said[0] and "Start one before you rely on the scores" in said[0]
