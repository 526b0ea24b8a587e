"""One training on all cases but the test subjects', whose weights are kept."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nasnoise_bench.arguments import check_seed, whole_number
from nasnoise_bench.data.arrays import Stream
from nasnoise_bench.data.case import Case
from nasnoise_bench.data.checking.scans import Progress
from nasnoise_bench.data.checking.survey import survey
from nasnoise_bench.data.preparing import audit
from nasnoise_bench.data.preparing.fitting import prepare_fitted
from nasnoise_bench.data.preparing.prepared import prepare
from nasnoise_bench.data.reading.dataset import Dataset, open_dataset
from nasnoise_bench.data.reading.unlabelled import are_numbered
from nasnoise_bench.data.settings import Preprocessing
from nasnoise_bench.errors import InputError, Notify, require_extra, warn
from nasnoise_bench.generate.cohort import DEFAULT_PROFILE, find_profile
from nasnoise_bench.models.familiarity import seen_intensities
from nasnoise_bench.models.folder import check_free, save_model
from nasnoise_bench.models.model import Model
from nasnoise_bench.models.segmentation import mean_softmax
from nasnoise_bench.models.snapshots import Snapshot
from nasnoise_bench.paths import user_path
from nasnoise_bench.space.configurations import read_configuration
from nasnoise_bench.store import Table
from nasnoise_bench.training.batches import training_stream
from nasnoise_bench.training.hyperparameters import configured
from nasnoise_bench.training.loop import runs_of
from nasnoise_bench.training.train import build_network, resolve_engine
from nasnoise_bench.wording import counted, listed

_CHECKED_STEPS = 10


def train_model(
    arch: str,
    data: str | Path,
    folder: str | Path,
    *,
    profile: str | Path = DEFAULT_PROFILE,
    cases: int | None = None,
    subjects: str | Path | None = None,
    labels: str | None = None,
    with_test_cases: bool = False,
    seed: int = 0,
    engine: str = "auto",
    device: str = "cpu",
    overwrite: bool = False,
    progress: Progress | None = None,
    notify: Notify = warn,
) -> Model:
    """Train one architecture on all cases but the test subjects', and save it as a model.

    Args:
        arch: The network, such as "dR-dR-uR-uR". Hyperparameters in its name, as in
            "dR-uR+learning_rate=0.4", change the model's profile.
        data: The folder of scans and masks.
        folder: A new or empty folder for the model.
        profile: A shipped profile's name, a TOML file, or a table whose profile is taken.
        cases: Train on the first N subjects, one case each. By default all cases train.
        subjects: A CSV file with the columns case and subject, which tells whose the cases are.
        labels: What the values in the masks mean, such as "background=255,disc=128,cup=0". By
            default it is the table's choice, if `profile` is a table.
        with_test_cases: Also train on the test subjects: those of a test folder in `data`, and
            those of the table in `profile`.
        seed: Fixes the initial weights and the batches.
        engine: "auto", "native" or "torch".
        device: "cpu" or "cuda".
        overwrite: Whether to replace a model that is in `folder`.
        progress: Called with the cases prepared and their total, and then with the epochs.
        notify: Called with each warning.

    Returns:
        The model that was saved.

    Raises:
        InputError: If an argument or a scan cannot be used, or the training diverges.

    Examples:
        >>> from nasnoise_bench.data.phantom import write_phantom
        >>> from nasnoise_bench.models import load_model, predict_masks, train_model
        >>> scans = write_phantom("scans", cases=5)
        >>> train_model("dR-uR", scans, "my-model").classes
        ('shell', 'core')
        >>> predict_masks(load_model("my-model"), scans / "imagesTr", "masks")["phantom_001"]
        (PosixPath('masks/phantom_001.nii.gz'),)
    """
    require_extra("train", "safetensors", "nibabel")
    configuration, seed, folder = read_configuration(arch), check_seed(seed), user_path(folder)
    recipe, table = find_profile(profile)
    recipe = configured(recipe, configuration.values)
    varied = table.info.configurations.grid if table else {}
    if unset := [name for name in varied if name not in configuration.values]:
        notify(
            f"{configuration.name} does not set {listed(unset)}, which the table varies, so the "
            "profile's own values apply. To train a search's winner, give its whole name."
        )
    engine = resolve_engine(engine, device, recipe.schedule)
    check_free(folder, overwrite)
    if labels is None and table:
        labels = table.info.dataset.labels
    dataset = open_dataset(data, subjects, labels)
    settings = recipe.preprocessing_for(dataset.preset)
    if table:
        _check_scans(table, settings, dataset)
    if not with_test_cases:
        dataset = _without_test_subjects(dataset, table, notify)
    chosen = dataset.cases if cases is None else _first_subjects(dataset, cases)
    if table:  # Keep the table's preprocessing, since its search was scored with that.
        prepared = prepare(dataset, chosen, settings, progress)
    else:
        prepared = prepare_fitted(dataset, chosen, (), settings, progress)
    for sentence in audit.warnings(prepared, settings, folds=False):
        notify(sentence)
    ids = tuple(case.id for case in chosen)
    recipe = recipe.for_slices(prepared.count_slices(ids))
    recipe = replace(recipe, preprocessing=(("default", prepared.settled),))
    untrained = Model(
        arch=configuration.network,
        classes=dataset.class_names,
        labels=dataset.labelling.stored,
        modalities=dataset.modalities,
        grey=dataset.grey,
        preset=dataset.preset,
        profile=recipe,
        dataset=dataset.name,
        cases=ids,
        seed=seed,
        engine=engine,
        loss=np.inf,
        case_count=len(ids),
        background=dataset.labelling.choice.background_value,
        label_choice=dataset.labelling.choice.text,
        numbered=are_numbered(ids),
        intensities=seen_intensities(survey(dataset, chosen).levels),
    )
    steps = recipe.schedule.epochs * recipe.schedule.steps_per_epoch
    stream = training_stream(prepared, ids, recipe, steps, seed, seed)
    model = _trained(untrained, stream, progress)
    save_model(model, folder, overwrite)
    if missed := _never_predicted(model, stream, range(steps)[-_CHECKED_STEPS:]):
        notify(
            f"The model finds no {listed(missed)} even in its last training batches. Train an "
            "architecture that ends on a finer level, or give the profile more epochs or a larger "
            "window."
        )
    return model


def _check_scans(table: Table, settings: Preprocessing, dataset: Dataset) -> None:
    modalities = len(settings.normalisation or dataset.modalities)
    known = table.info.cases_by_id
    if modalities != len(dataset.modalities) or not any(c.id in known for c in dataset.cases):
        raise InputError(
            f"The preprocessing of {table.name} was fitted to other scans than those in "
            f"{dataset.folder}. Give --profile a name or a TOML file, which is fitted to them."
        )


def _without_test_subjects(dataset: Dataset, table: Table | None, notify: Notify) -> Dataset:
    tested = {case.id for case in table.info.dataset.test_cases} if table else set()
    subjects = {case.subject for case in dataset.cases if case.is_test or case.id in tested}
    kept = [case for case in dataset.cases if case.subject not in subjects]
    if table and tested and not dataset.subjects_given:
        known = table.info.cases_by_id
        # If a file gave the table its subjects, names cannot tell whose the other cases are.
        from_file = table.info.dataset.subjects_from_file
        if from_file is None:  # An earlier table does not say, so a file is assumed.
            renamed = any(known[c.id].subject != c.subject for c in dataset.cases if c.id in known)
            from_file = renamed or dataset.preset is None
        if from_file:
            if unknown := [case for case in kept if case.id not in known]:
                notify(
                    f"The training leaves out {counted(len(unknown), 'case')} that {table.name} "
                    "does not hold, since they could be of its test subjects. To train on those "
                    "of other people, give the table's --subjects."
                )
            kept = [case for case in kept if case.id in known]
    if not kept:
        raise InputError(
            f"Every case in {dataset.folder} is of a test subject. To train on them all the same, "
            "add --with-test-cases."
        )
    return replace(dataset, cases=tuple(kept))


def _first_subjects(dataset: Dataset, count: int) -> list[Case]:
    firsts: dict[str, Case] = {}
    for case in dataset.cases:
        firsts.setdefault(case.subject, case)
    if not 0 < whole_number(count, "cases") <= len(firsts):
        raise InputError(
            f"--cases is {count}, and {dataset.folder} has {len(firsts):,} subjects to train on. "
            "Give a number from 1 to that, or leave it out to train on all cases."
        )
    return list(firsts.values())[:count]


def _trained(model: Model, stream: Stream, progress: Progress | None) -> Model:
    """Train as `loop.fit` does, and keep a snapshot after each of the averaged epochs."""
    schedule = model.profile.schedule
    network = build_network(model.graph(), schedule, model.seed, model.engine)
    snapshots = []
    for epoch in range(schedule.epochs):
        rate = schedule.rate(epoch)
        losses = [network.train(*stream.batches(run), rate) for run in runs_of(schedule, epoch)]
        loss = float(np.concatenate(losses).mean())
        snapshot = Snapshot(network.weights(), network.statistics())
        if not all(np.isfinite(values).all() for values in (loss, *snapshot)):
            raise InputError(
                f"The training of {model.arch} diverged in epoch {epoch + 1}, and no model was "
                "saved. Try another --seed, or lower the profile's learning_rate."
            )
        if epoch >= schedule.epochs - schedule.averaged_epochs:
            snapshots.append(snapshot)
        if progress:
            progress(epoch + 1, schedule.epochs)
    return replace(model, snapshots=tuple(snapshots), loss=loss)


def _never_predicted(model: Model, stream: Stream, steps: range) -> list[str]:
    """The classes that these batches hold, and that the model finds in none of them."""
    predict = mean_softmax(model, model.engine)
    shown, found = set[int](), set[int]()
    for images, labels in zip(*stream.batches(steps), strict=True):
        softmax = np.zeros((len(labels), 1 + len(model.classes), *labels.shape[1:]), np.float32)
        predict(images, softmax)
        shown.update(np.unique(labels).tolist())
        found.update(np.unique(softmax.argmax(axis=1)).tolist())
    return [name for number, name in enumerate(model.classes, 1) if number in shown - found]
