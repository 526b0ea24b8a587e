"""A model's folder: model.json and weights.safetensors. Nothing in it is ever run."""

import hashlib
import json
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from nasnoise_bench.data.labels import MAX_CLASSES, MAX_LABEL
from nasnoise_bench.data.reading.unlabelled import are_numbered
from nasnoise_bench.data.reading.volumes import MAX_MODALITIES
from nasnoise_bench.data.settings import CT, MEDIAN, SCAN
from nasnoise_bench.errors import InputError, require_extra
from nasnoise_bench.models.familiarity import SeenIntensities
from nasnoise_bench.models.model import Model
from nasnoise_bench.models.snapshots import Snapshot, flattened, named, tensor_shapes
from nasnoise_bench.paths import user_path
from nasnoise_bench.space import canonical
from nasnoise_bench.training.profile import Profile
from nasnoise_bench.training.result import RECIPE_VERSION
from nasnoise_bench.writing import check_folder, has_keys, staged_folder

FORMAT_VERSION = 2
DESCRIPTION = "model.json"
WEIGHTS = "weights.safetensors"
MAX_DESCRIPTION_BYTES = 2**25

_KIND = "nasnoise-model"
_is_own = has_keys("kind", "format", "weights_sha256")
_AGAIN = "Copy the model's folder again, or train it anew."


class _Description(BaseModel):
    """What model.json holds besides its kind and its versions."""

    model_config = ConfigDict(strict=True)

    arch: str
    classes: tuple[str, ...] = Field(min_length=1, max_length=MAX_CLASSES)
    labels: tuple[Annotated[int, Field(ge=0, le=MAX_LABEL)], ...]
    background: int = Field(ge=0, le=MAX_LABEL)
    label_choice: str
    modalities: tuple[str, ...] = Field(min_length=1, max_length=MAX_MODALITIES)
    grey: bool
    preset: str | None
    profile: dict[str, Any]
    dataset: str
    case_count: int
    numbered: bool
    intensities: tuple[SeenIntensities, ...]
    seed: int
    engine: str
    loss: float = Field(allow_inf_nan=False)
    weights_sha256: str


class _Description1(_Description):
    """Format 1 names its cases, and lacks the fields that have a default here."""

    cases: tuple[str, ...]
    background: int = Field(0, ge=0, le=0)
    label_choice: str = ""
    case_count: int = 0
    numbered: bool = False
    intensities: tuple[SeenIntensities, ...] = ()


def check_free(folder: Path, overwrite: bool) -> None:
    """Refuse a folder that `save_model` would refuse, so that no training is wasted."""
    if not overwrite and (folder / DESCRIPTION).is_file() and _is_own(folder / DESCRIPTION):
        raise InputError(f"{folder} holds a model already. Name another, or add --overwrite.")
    check_folder(folder, DESCRIPTION, [WEIGHTS] if overwrite else None, _is_own)


def save_model(model: Model, folder: Path, overwrite: bool) -> None:
    from safetensors.numpy import save

    weights = save(named(model.graph(), model.snapshots))
    derived: dict[str, Any] = {
        "profile": model.profile.to_dict(),
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
    }
    derived["intensities"] = list(map(asdict, model.intensities))
    document = {
        "kind": _KIND,
        "format": FORMAT_VERSION,
        "recipe": RECIPE_VERSION,
        "version": version("nasnoise-bench"),
        **{key: derived.get(key) or getattr(model, key) for key in _Description.model_fields},
    }
    with staged_folder(folder, DESCRIPTION, [WEIGHTS] if overwrite else None, _is_own) as staged:
        (staged / WEIGHTS).write_bytes(weights)
        (staged / DESCRIPTION).write_text(json.dumps(document, indent=2) + "\n", "utf-8")


def load_model(folder: str | Path) -> Model:
    """Open a model that `train_model` or `nasnoise train` saved.

    Args:
        folder: The folder with model.json and weights.safetensors.

    Returns:
        The model.

    Raises:
        InputError: If the folder is damaged, another tool's, or of a later format.
    """
    require_extra("train", "safetensors")
    path = user_path(folder)
    path = path.parent if path.name in (DESCRIPTION, WEIGHTS) and path.is_file() else path
    if not (path / DESCRIPTION).is_file():
        raise InputError(
            f"{path} is not a folder with a {DESCRIPTION}. Give the folder that 'nasnoise train' "
            "wrote."
        )
    fields = dict(_read_description(path / DESCRIPTION))
    checksum = fields.pop("weights_sha256")
    if cases := fields.setdefault("cases", ()):
        fields |= {"case_count": len(cases), "numbered": are_numbered(cases)}
    try:
        fields |= {
            "arch": canonical(fields["arch"]),
            "profile": Profile.from_dict(fields["profile"]),
        }
        model = Model(**fields)
        _check(model)
    except InputError as error:
        raise InputError(f"{path / DESCRIPTION} is damaged: {error} {_AGAIN}") from None
    return replace(model, snapshots=_read_snapshots(path / WEIGHTS, model, checksum))


def _read_description(file: Path) -> _Description:
    foreign = f"{file} was not written by 'nasnoise train'. Give the folder of such a model."
    if file.stat().st_size > MAX_DESCRIPTION_BYTES:
        raise InputError(foreign)
    try:
        document = json.loads(file.read_bytes())
        if not isinstance(document, dict) or document.get("kind") != _KIND:
            raise InputError(foreign)
        if document.get("format") not in (1, FORMAT_VERSION):
            raise InputError(
                f"{file} has format {repr(document.get('format'))[:20]}, and this version reads "
                f"formats up to {FORMAT_VERSION}. Upgrade NASNoise-Bench, or train the model anew."
            )
        kind = _Description1 if document["format"] == 1 else _Description
        return kind.model_validate_json(json.dumps(document))
    except InputError:
        raise
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
    except (ValueError, RecursionError) as error:
        cause = f"it is not JSON ({error})"
    raise InputError(f"{file} is damaged: {cause}. {_AGAIN}")


def _check(model: Model) -> None:
    if not len(model.classes) == len(model.labels) == len(set(model.labels) - {model.background}):
        raise InputError("its classes do not each have a label of their own.")
    if len(model.intensities) not in (0, len(model.modalities)):
        raise InputError("its intensities are not given for each modality.")
    settings = model.preprocessing
    choices = settings.normalisation or [SCAN] * len(model.modalities)
    if settings.spacing == MEDIAN or CT in choices or len(choices) != len(model.modalities):
        raise InputError("its preprocessing is not settled for each modality.")


def _read_snapshots(file: Path, model: Model, checksum: str) -> tuple[Snapshot, ...]:
    from safetensors import SafetensorError
    from safetensors.numpy import load

    if not file.is_file():
        raise InputError(f"{file} is missing. {_AGAIN}")
    data = file.read_bytes()
    if hashlib.sha256(data).hexdigest() != checksum:
        raise InputError(
            f"{file} is truncated, damaged or another model's: its checksum is not the one in "
            f"{DESCRIPTION}. {_AGAIN}"
        )
    misfit = InputError(f"{file} does not fit the network that {DESCRIPTION} describes. {_AGAIN}")
    try:
        tensors = load(data)
    except (SafetensorError, KeyError):  # KeyError means a type that NumPy lacks.
        raise misfit from None
    graph, count = model.graph(), model.profile.schedule.averaged_epochs
    if {name: tensor.shape for name, tensor in tensors.items()} != tensor_shapes(graph, count):
        raise misfit
    if not all(t.dtype == np.float32 and np.isfinite(t).all() for t in tensors.values()):
        raise misfit
    return tuple(flattened(graph, tensors, number) for number in range(count))
