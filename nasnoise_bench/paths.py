"""Paths as users type them."""

import os
from pathlib import Path


def user_path(path: str | Path) -> Path:
    """With ~ expanded. Unlike pathlib's, this leaves a name such as ~old as it is, like a shell."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
