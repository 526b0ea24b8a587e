"""A case: the files of one scan, and whose scan it is."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    """A case with `problems` lacks a file or has one twice. It is listed, so that it cannot drop
    out unnoticed, and is refused when it is used."""

    id: str
    subject: str
    images: tuple[Path, ...]  # one file, or one for each modality
    masks: tuple[Path, ...]  # one file, or one for each object
    problems: tuple[str, ...] = ()
    sliced: bool = False  # whether it has one image and one mask for each slice instead
    is_test: bool = False  # whether its subject has a case in the dataset's own test folder


def natural_key(text: str) -> tuple[list[str | int], str]:
    """Sorts case2 before case10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text
