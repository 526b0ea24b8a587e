"""The files of results that lie in a folder."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.limits import MAX_ENTRIES, MAX_FOLDER_DEPTH
from nasnoise_bench.formats.importing.readers.unpacking import plain_name
from nasnoise_bench.wording import PATH_WIDTH, listed

# Only the first group that a folder has is read, since JSON beside tables tends to hold settings.
_SUFFIXES = (
    (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet", ".pq", ".zip"),
    (".json", ".jsonl", ".ndjson"),
)
_READ = {suffix for group in _SUFFIXES for suffix in group}
_MAY_BE_RESULTS = _READ | {
    ".tab",
    ".dat",
    ".xls",
    ".ods",
    ".feather",
    ".npy",
    ".tar",
    ".tgz",
    ".7z",
}
_OWN_OUTPUTS = (
    {"table.json"},
    {"search.json", "trajectories.parquet"},
    {"study.json"},
    {"results.json", "results.parquet"},
)
_SETTINGS = {
    f"{name}.json"
    for name in ("dataset", "dataset_fingerprint", "plans", "debug", "config", "args")
}
VALIDATION_FOLDERS = ("validation", "validation_raw")
_NNUNET_COPIES = re.compile(r"crossval_results_folds|cv_niftis_|postprocessed")


def files_in(folder: Path, choices: Choices, remarks: Remarks) -> list[Path]:
    """The files to read. The remarks name all others, or count them by their ending."""
    everything = sorted(_walk(folder))
    files = [file for file in everything if _suffix(file) in _READ and file.name not in _SETTINGS]
    found = _of_nnunet(files, choices)
    for suffixes in _SUFFIXES:
        found = found or [file for file in files if _suffix(file) in suffixes]
    if found and all(file.suffix.lower() == ".zip" for file in found):
        found += [file for file in files if _suffix(file) in _SUFFIXES[1]]
    unread, doubtful, others = set(everything) - set(found), [], defaultdict(list)
    for file in (file for file in everything if file in unread):
        place = file.relative_to(folder).as_posix()
        if _NNUNET_COPIES.search(place) and file.name == "summary.json":
            others["summaries that pool or postprocess nnU-Net's folds"].append(place)
        elif file.is_dir() or (_suffix(file) in _MAY_BE_RESULTS and file.name not in _SETTINGS):
            doubtful.append(place)
        else:
            others[f"that end in {listed([_suffix(file)])}"].append(place)
    if found and doubtful:
        remarks.warnings.append(
            f"Left out {listed(doubtful, 20, PATH_WIDTH)}. To read such a file, give its path."
        )
    if found and others:
        kinds = (
            listed(places, 3, PATH_WIDTH) if len(places) <= 3 else f"{len(places):,} {kind}"
            for kind, places in list(others.items())[:20]
        )
        remarks.notes.append(f"Other files are left out: {', '.join(kinds)}.")
    return found


def is_scored_on_training(file: Path) -> bool:
    """Whether a file is of nnU-Net's fold_all ("all" in version 1), scored on training cases."""
    validation = file.absolute().parent
    return validation.name.startswith("validation") and validation.parent.name in (
        "fold_all",
        "all",
    )


def _of_nnunet(files: list[Path], choices: Choices) -> list[Path]:
    summaries = [file for file in files if plain_name(file).name.lower() == "summary.json"]
    if not choices.training_cases and (folds := list(filter(_is_fold, summaries))):
        return folds
    summaries = list(filter(_is_nnunets, summaries))
    found = [file for file in summaries if is_scored_on_training(file) == choices.training_cases]
    if summaries and not found and not choices.training_cases:
        raise InputError(
            "nnU-Net scores fold_all, or all in version 1, on the cases that it trained on, which "
            "shows little of how good a model is. Score the models on a test set, or give "
            "--training-cases to read these scores all the same."
        )
    return [file for file in found if "postprocessed" not in file.parent.name] or found


def _suffix(file: Path) -> str:
    """The ending of a file's content, or .zip for an archive whose name does not show it."""
    suffix = plain_name(file).suffix.lower()
    return ".zip" if file.suffix.lower() == ".zip" and suffix not in _READ else suffix


def _walk(folder: Path) -> Iterator[Path]:
    """Every file that is not hidden. A folder that we wrote is listed in place of its files."""
    seen, entries = set(), 0
    for place, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        entries += len(folders) + len(names)
        if entries > MAX_ENTRIES or len(Path(place).relative_to(folder).parts) > MAX_FOLDER_DEPTH:
            raise InputError(
                f"It holds more than {MAX_ENTRIES:,} entries, or folders more than "
                f"{MAX_FOLDER_DEPTH} deep. Give a folder nearer to the results, or the files."
            )
        real = os.path.realpath(place)
        if real in seen or any(output.issubset(names) for output in _OWN_OUTPUTS):
            folders.clear()
            yield from [Path(place)] * (real not in seen)
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for name in names:
            # An open workbook has a lock file ~$NAME beside it.
            if not name.startswith((".", "~$")) and Path(place, name).is_file():
                yield Path(place, name)


def _raise(error: OSError) -> None:
    """Stops the walk, since a folder that cannot be listed may hold a model's results."""
    raise error


def _is_fold(summary: Path) -> bool:
    validation = summary.absolute().parent
    is_numbered = re.fullmatch(r"fold_\d+", validation.parent.name)
    return validation.name in VALIDATION_FOLDERS and bool(is_numbered)


def _is_nnunets(summary: Path) -> bool:
    with summary.open("rb") as file:
        return bool(re.search(rb'"(foreground_mean|metric_per_case|reference)"', file.read(2**16)))
