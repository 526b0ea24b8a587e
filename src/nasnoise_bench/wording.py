"""Counts, times and users' names in messages."""

import os
import shlex
import unicodedata
from collections.abc import Sequence

PATH_WIDTH = 200  # names that come from paths often differ only at their ends


def listed(names: Sequence[object], limit: int = 8, width: int = 60) -> str:
    """List users' names for a message. Quoting keeps their control characters harmless."""
    shown = ", ".join(repr(str(name)[:width]) for name in names[:limit])
    return shown + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def is_shown(letter: str) -> bool:
    """Whether a character is safe to print unescaped. Every kind of space counts as safe."""
    return letter.isprintable() or unicodedata.category(letter) == "Zs"


def printable(text: object) -> str:
    """A user's name or text on one line, with control characters spelt out as in Python."""
    return "".join(letter if is_shown(letter) else repr(letter)[1:-1] for letter in str(text))


def shell_word(word: object) -> str:
    """A name or path in a printed command, quoted so that a shell reads back the same bytes."""
    if all(map(is_shown, text := str(word))):
        return shlex.quote(text)
    plain = bytes(range(32, 127)).translate(None, b"'\\!")
    spelt = (chr(byte) if byte in plain else f"\\{byte:03o}" for byte in os.fsencode(text))
    return f"$'{''.join(spelt)}'"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.1f} hours"


def title_of(paths: Sequence[object]) -> str:
    """Name one path or several, for the start of a message."""
    return f"{paths[0]} and {len(paths) - 1:,} more" if len(paths) > 1 else str(paths[0])
