import shutil
from dataclasses import replace

import nibabel
import numpy as np
import pytest

from nasnoise_bench.data.batches.streams import batch_stream
from nasnoise_bench.data.preparing.prepared import prepare
from nasnoise_bench.data.reading.dataset import open_dataset
from nasnoise_bench.errors import InputError
from nasnoise_bench.generate.trainer import Trainer
from nasnoise_bench.replicates import assign_folds
from nasnoise_bench.store import open_table
from nasnoise_bench.store.known_scans import recall_scans, remember_scans
from nasnoise_bench.store.rows import from_arrow
from nasnoise_bench.store.shards import SAMPLES
from nasnoise_bench.store.table import sample_rows
from nasnoise_bench.store.verify import verify
from nasnoise_bench.training.profile import load_profile
from nasnoise_bench.training.train import train


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished.folder, tmp_path / "copy")


def test_a_row_is_the_training_that_its_key_names(copy, scans, profile, nasnoise, tmp_path):
    plan = tmp_path / "plan.toml"
    plan.write_text(
        'space = "core"\n[[part]]\nname = "sources"\narchs = ["dV-uV"]\nvalues = 2\n'
        'vary = ["split", "init", "order", "augment"]\n'
        '[[part]]\nname = "pairs"\nfrom = "sources"\npartitions = 9\nfolds = 0\n'
    )
    assert (
        nasnoise("generate", copy, "--data", scans, "--plan", plan, "--json").json["trained"] == 6
    )
    dataset, recipe = open_dataset(scans), load_profile(profile)
    ids = [case.id for case in dataset.cases]
    prepared = prepare(dataset, dataset.cases, recipe.preprocessing_for(None))
    rows = from_arrow(open_table(copy).read(sample="sources"))
    for row in rows:
        partition, fold, init, order, augment = row.replicate
        validation = assign_folds(ids[:6], partition)[fold]
        stream = batch_stream(
            prepared,
            set(ids[:6]) - set(validation),
            recipe.augmentation,
            steps=30,
            batch=8,
            order_seed=order,
            augment_seed=augment,
        )
        test = prepared.slices(ids[6:7]) if (5 * partition + fold) % 15 == 0 else None
        direct = train(
            row.arch, recipe.schedule, stream, prepared.slices(validation), test, init_seed=init
        )
        assert (row.dice, row.test_dice, row.train_loss) == (
            direct.dice,
            direct.test_dice,
            direct.train_loss,
        )
    assert len({row.train_loss for row in rows}) == 6
    assert not verify(open_table(copy)).problems


def test_the_same_command_again_trains_nothing(copy, command, nasnoise):
    before = sorted(copy.rglob("*"))
    found = nasnoise(*command(copy)).json
    assert (found["trained"], found["skipped"], found["failed"]) == (0, 12, 0)
    assert sorted(copy.rglob("*")) == before


def test_shards_add_up_to_the_plan(tmp_path, command, nasnoise, finished, results):
    shares = [nasnoise(*command(tmp_path), "--shard", f"{i}/2").json for i in (1, 2)]
    assert [(share["trained"], share["skipped"]) for share in shares] == [(6, 0), (6, 0)]
    assert results(tmp_path) == results(finished.folder)


def test_a_dry_run_writes_nothing(tmp_path, command, nasnoise, monkeypatch):
    monkeypatch.setenv("NASNOISE_CACHE", str(tmp_path / "cache"))
    estimate = nasnoise(*command(tmp_path / "table"), "--dry-run").json["estimate"]
    assert (estimate["trainings"], estimate["streams"]) == (12, 2) and estimate["seconds"] > 0
    assert not any(tmp_path.iterdir())


def test_a_dry_run_counts_only_what_is_missing(copy, scans, nasnoise):
    found = nasnoise("generate", copy, "--data", scans, "--sample", 7, "--dry-run", "--json").json
    assert (found["skipped"], found["estimate"]["trainings"]) == (12, 23)


def test_a_table_remembers_its_subjects(tmp_path, scans, profile, nasnoise):
    ids = [case.id for case in open_dataset(scans).cases]
    subjects = tmp_path / "subjects.csv"
    subjects.write_text("case,subject\n" + "".join(f"{c},s{n % 5}\n" for n, c in enumerate(ids)))
    start = "generate", tmp_path / "t", "--data", scans, "--setup", "1fold", "--json"
    assert (
        nasnoise(*start, "--profile", profile, "--subjects", subjects, "--arch", "dV-uV").code == 0
    )
    found = nasnoise(*start, "--arch", "dV-uV", "dR-uV", "dv-ni-uv").json
    assert (found["trained"], found["skipped"]) == (1, 1)
    for fold in open_table(tmp_path / "t").info.folds(3):
        assert len({ids.index(case) % 5 for case in fold}) == 1


def rewrite(path, change):
    image = nibabel.load(path)
    nibabel.Nifti1Image(change(np.asarray(image.dataobj)), image.affine).to_filename(path)


def test_other_images_need_an_option_and_other_masks_are_refused(copy, scans, tmp_path, nasnoise):
    other = shutil.copytree(scans, tmp_path / "other")
    arguments = "generate", copy, "--data", other, "--sample", 6, "--setup", "1fold"
    rewrite(min((other / "imagesTr").iterdir()), lambda voxels: voxels * 2)
    outcome = nasnoise(*arguments)
    assert outcome.code == 2 and "--other-copy" in outcome.err
    arguments += ("--other-copy",)
    outcome = nasnoise(*arguments)
    assert outcome.code == 0 and "another copy" in outcome.err
    rewrite(min((other / "labelsTr").iterdir()), lambda voxels: np.roll(voxels, 1, 0))
    outcome = nasnoise(*arguments)
    assert outcome.code == 2 and ".mask is" in outcome.err


@pytest.mark.parametrize("recorded", [True, False])
def test_other_modalities_are_never_a_copy(copy, scans, tmp_path, nasnoise, recorded):
    other = shutil.copytree(scans, tmp_path / "other")
    for path in (other / "imagesTr").iterdir():
        rewrite(path, lambda voxels: np.stack([voxels, -voxels], axis=-1))
    (other / "dataset.json").unlink()
    if not recorded:  # as in a table of version 0.1.0
        info = copy / "table.json"
        info.write_text(info.read_text().replace('"modalities"', '"unknown"'))
    outcome = nasnoise("generate", copy, "--data", other, "--sample", 7, "--other-copy")
    assert outcome.code == 2 and "modalities is 2, not 1" in outcome.err


def test_each_of_two_tables_with_the_same_masks_remembers_its_own_scans(finished, tmp_path):
    dataset = finished.info.dataset
    cases = tuple(replace(case, image_hash="other") for case in dataset.cases)
    twins = {"a": finished.info, "b": replace(finished.info, dataset=replace(dataset, cases=cases))}
    for name, info in twins.items():
        (tmp_path / name).mkdir()
        remember_scans(info, tmp_path / name)
    assert [recall_scans(info).name for info in twins.values()] == ["a", "b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sample 1 --profile small", "profile.schedule.epochs is 40, not 3"),
        ("--sample 1 --space full", "space is full, not core"),
        ("--sample 1 --cases 5", "only one of them"),
    ],
)
def test_options_must_fit_an_existing_table(copy, scans, nasnoise, options, message):
    outcome = nasnoise("generate", copy, "--data", scans, *options.split())
    assert outcome.code == 2 and message in outcome.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "one of --sample"),
        ("--sample 1 --arch dV-uV", "one of --sample"),
        ("--sample 0", "Choose 1 to 2275"),
        ("--sample 1 stray", "no option"),
        ("--arch stem", "not in the space core"),
        ("--arch dV-uV --seed 1", "--seeds"),
        ("--sample 1 --setup 2cv", "3cv"),
        ("--sample 1 --folds 5", "--folds"),
        ("--sample 1 --partitions 3-1", "--partitions"),
        ("--sample 1 --seeds 0-2000000000", "--seeds"),
        ("--sample 2000 --seeds 0-9999", "limit"),
        ("--sample 1 --shard 3/2", "--shard"),
        ("--sample 1 --workers 0", "workers"),
        ("--sample 1 --engine jax", "no engine"),
        ("--sample 1 --cases 4", "folds"),
        ("--plan nothing.toml", "hippocampus-core"),
        ("--plan hippocampus-core", "plan is for hippocampus"),
        ("--plan hippocampus-core --part al", "exhaustive"),
        ("--plan hippocampus-core --cases 7", "the plan has 30"),
        ("--plan hippocampus-core --partitions 4000", "nothing on"),
    ],
)
def test_bad_options_make_no_table(tmp_path, scans, nasnoise, options, message):
    outcome = nasnoise("generate", tmp_path / "t", "--data", scans, *options.split())
    assert outcome.code == 2 and message in outcome.err
    assert not (tmp_path / "t").exists()


def test_a_sample_named_all_may_go_on_but_not_start(copy, scans, nasnoise, tmp_path):
    (plan := tmp_path / "plan.toml").write_text(
        'space = "core"\n[[part]]\nname = "all"\narchs = ["dV-uV"]\npartitions = 0\nfolds = 0\n'
    )
    options, table = ("--data", scans, "--plan", plan, "--workers", 1), open_table(copy)
    for folder in copy, tmp_path / "new":
        assert "--sample all" in nasnoise("generate", folder, *options).err
    assert not (tmp_path / "new").exists()
    with pytest.raises(InputError, match="--sample all"):
        Trainer(table, scans, sample="all")
    with pytest.raises(InputError, match="--sample all"):
        table.add_sample("all", ["dV-uV"])
    table.shards(SAMPLES).write(sample_rows("all", ["dR-uR"]))  # Version 0.2.0 allowed the name.
    assert nasnoise("generate", copy, *options).code == 0
    assert table.planned_samples()["all"] == ["dR-uR", "dV-uV"]


def test_a_live_search_finds_the_scans_that_generate_used(command, nasnoise, tmp_path, monkeypatch):
    monkeypatch.setenv("NASNOISE_HOME", str(tmp_path / "home"))
    assert nasnoise(*command(tmp_path / "table")).code == 0
    live = ["--algorithm", "random", "--setup", "1fold", "--budget", 2, "--seed", 5, "--workers", 1]
    [run] = nasnoise("search", tmp_path / "table", *live, "--fallback", "train", "--json").json[
        "runs"
    ]
    assert run["sources"]["train"] == 2
