"""Bytes as text."""

import json

from nasnoise_bench.errors import InputError


def read_text(data: bytes) -> str:
    """Decodes Unicode, or else Windows-1252, in which Excel saves Western CSV files."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("windows-1252", "backslashreplace")
    if "\0" in text:
        raise InputError("It is damaged, or is not text in a known encoding. Save it as UTF-8.")
    if not text or text.isspace():
        raise InputError("It is empty. Export the results again.")
    return text
