"""What a dataset.json says, in the Decathlon's dialect or in nnU-Net's."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nasnoise_bench.errors import InputError

MAX_DESCRIPTION_BYTES = 2**25


@dataclass(frozen=True)
class Description:
    name: str | None = None
    source: str | None = None
    licence: str | None = None
    labels: dict[int, str] = field(default_factory=dict)  # foreground only
    modalities: tuple[str, ...] = ()
    partly_labelled: bool = False  # whether a label marks the voxels that nobody looked at


def read_description(path: Path | None) -> Description:
    if path is None:
        return Description()
    if path.stat().st_size > MAX_DESCRIPTION_BYTES:
        raise InputError(f"{path} is over {MAX_DESCRIPTION_BYTES:,} bytes. Shorten or remove it.")
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}. Mend or remove it.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} does not hold a JSON object. Mend or remove it.")
    content = {key.strip().lower(): value for key, value in content.items()}

    def text(*keys: str) -> str | None:
        found = (content[key].strip() for key in keys if isinstance(content.get(key), str))
        return next(found, None) or None

    channels = _numbered(path, content, "channel_names") or _numbered(path, content, "modality")
    labels = _numbered(path, content, "labels")
    names = [*labels.values(), *(content.get("labels") or ())]
    return Description(
        text("name"),
        text("reference"),
        text("licence", "license"),
        {value: name for value, name in labels.items() if value},
        tuple(channels.values()),
        any(name.strip().lower() == "ignore" for name in names),
    )


def _numbered(path: Path, content: dict[str, Any], key: str) -> dict[int, str]:
    """Read {"1": "name"} or {"name": 1}. nnU-Net's regions, {"name": [1, 2]}, name no label."""
    entries = content.get(key) or {}
    if isinstance(entries, dict):
        if any(isinstance(value, list) for value in entries.values()):
            return {}
        for pairs in (list(entries.items()), [(v, k) for k, v in entries.items()]):
            numbers = [str(number).strip().removesuffix(".0") for number, _ in pairs]
            if all(number.isdecimal() and len(number) < 10 for number in numbers):
                names = (str(name) for _, name in pairs)
                return dict(sorted(zip(map(int, numbers), names, strict=True)))
    raise InputError(
        f'{path}: "{key}" must pair numbers with names, as in {{"0": "a", "1": "b"}}. Mend it.'
    )
