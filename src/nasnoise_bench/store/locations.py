"""Where tables are: shipped with the package, in the user's store, or in any folder."""

import os
from importlib.resources import files
from pathlib import Path

from nasnoise_bench.paths import user_path
from nasnoise_bench.store.info import INFO_FILE


def shipped_folder() -> Path:
    # The folder is found through a file, since an editable install spreads it over several places.
    return Path(str(files("nasnoise_bench.tables") / "__init__.py")).parent


def shipped_names() -> list[str]:
    """The names of the tables that come with the package."""
    return sorted(path.parent.name for path in shipped_folder().glob(f"*/{INFO_FILE}"))


def is_shipped(source: str | Path) -> bool:
    """A shipped name wins over a folder of that name. Use ./name or a Path to mean the folder."""
    return isinstance(source, str) and source in shipped_names()


def is_table(source: str | Path) -> bool:
    """Whether this is a shipped table's name or a table's folder.

    Args:
        source: A name or a path.
    """
    return is_shipped(source) or os.path.isfile(user_path(source) / INFO_FILE)  # noqa: PTH113


def user_store() -> Path:
    """The folder for users' own rows of shipped tables."""
    from platformdirs import user_data_path

    home = os.environ.get("NASNOISE_HOME")
    return (user_path(home) if home else user_data_path("nasnoise-bench")) / "tables"
