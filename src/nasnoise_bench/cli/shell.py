"""Commands that are printed for the user to paste into a shell."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import shell_word

if TYPE_CHECKING:
    from collections.abc import Sequence

    from nasnoise_bench.search import Run


def command_line(*words: object) -> str:
    """A path that starts with a dash is kept from looking like an option."""
    spelt = (f"./{w}" if isinstance(w, Path) and str(w).startswith("-") else str(w) for w in words)
    return " ".join(["nasnoise", *map(shell_word, spelt)])


def winner_commands(
    runs: "Sequence[Run]",
    table: str,
    data: Path | None,
    other_copy: bool,
    as_before: bool,
    engine: str,
    device: str,
) -> dict[str, str]:
    """The commands that "score" and "train" the answer with the best search score.

    The arguments after `runs` are the options that the live search was given.
    """
    from nasnoise_bench.store import open_table
    from nasnoise_bench.store.known_scans import recall_scans
    from nasnoise_bench.training.profile import load_profile

    best = max(runs, key=lambda run: run.search_score or 0)
    source = Path(table) if table.startswith("-") else table
    scans = data or recall_scans(open_table(table).info) or "SCANS"
    options = [
        *("--data", scans),
        *(("--engine", engine) if engine != "auto" else ()),
        *(("--device", device) if device != "cpu" else ()),
    ]
    setup = "--setup", "independent", "--replicate", best.replicate, "--fallback", "train"
    accepted = ["--other-copy"] * other_copy + ["--as-before"] * as_before
    profile = source
    with suppress(InputError):
        load_profile(table)
        profile = f"./{table}"  # Otherwise the table's name would be read as a shipped profile.
    return {
        "score": command_line("query", source, best.arch, *setup, *options, *accepted),
        "train": command_line("train", best.arch, "--profile", profile, *options, "-o", "winner"),
    }


def print_winner_commands(commands: dict[str, str]) -> None:
    print(
        "\nThe search score flatters the winner. To score it on 15 trainings of other splits and "
        f"seeds:\n  {commands['score']}\n"
        "To train it on everyone but the test subjects, and keep its weights:\n"
        f"  {commands['train']}"
    )
