"""Bytes as text."""

from pathlib import Path

from charset_normalizer import from_bytes

from nasnoise_bench.errors import InputError


def read_text(path: Path) -> str:
    match = from_bytes(
        path.read_bytes(),
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        threshold=float("inf"),  # tables of numbers look like noise to its test for prose
        preemptive_behaviour=False,
    ).best()
    text = "" if match is None else str(match)
    if match is None or "\0" in text:
        raise InputError("It is damaged, or is not text in a known encoding. Save it as UTF-8.")
    if not text or text.isspace():
        raise InputError("It is empty. Export the results again.")
    return text
