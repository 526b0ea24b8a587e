"""Write the manual's tables of results anew, from the shipped rows. It trains nothing.

python docs/scripts/write_tables.py [--check | --print] [NAME ...]

A table stands below the comment <!-- write_tables.py: NAME --> and an empty line. Without names,
it takes every table.
"""

import argparse
import difflib
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from result_tables import (
    baselines,
    checkpoints,
    finding_pictures,
    full_size,
    joint,
    leaderboard,
    optimism_picture,
    studies,
    surrogates,
    tasks,
    tuning_noise,
    whole_space,
)

ROOT = Path(__file__).resolve().parents[2]

# These fit surrogates, whose last digits can depend on the version of scikit-learn.
SLOW: dict[str, Callable[[], str]] = {
    "surrogate-errors": surrogates.errors,
    "surrogate-acdc": partial(surrogates.rankings, "acdc-full"),
    "surrogate-prostate": partial(surrogates.rankings, "prostate-full"),
    "surrogate-whole-space": whole_space.table,
}
TABLES: dict[str, Callable[[], str]] = {
    "tasks": tasks.signal_and_noise,
    "task-correlations": partial(tasks.correlations, tasks.CORE),
    "joint": partial(joint.side_by_side, "figure", joint.overview),
    "joint-importance": partial(joint.side_by_side, "importance", joint.importances),
    "joint-checkpoints": partial(joint.side_by_side, "checkpoint", joint.early_scores),
    "joint-correlations": partial(tasks.correlations, joint.JOINT),
    "transfer": partial(tasks.transfers, tasks.CORE, joint.JOINT),
    "setups": studies.setups,
    "optimism": studies.optimism,
    "pairs": studies.pairs,
    "lead-over-baselines": studies.lead_over_baselines,
    "sources": studies.sources,
    "tuning-noise": partial(tuning_noise.table, "test"),
    "tuning-noise-validation": partial(tuning_noise.table, "validation"),
    "rankings": studies.rankings,
    "longer-searches": studies.longer_searches,
    "overtuning": studies.overtuning,
    "false-alarms": studies.false_alarms,
    "claims": studies.claims,
    "full-size": full_size.table,
    "checkpoints": checkpoints.table,
    "baselines": baselines.table,
    "surrogate-searches": surrogates.searched_networks,
    "leaderboard": partial(leaderboard.table, "core"),
    "leaderboard-joint": partial(leaderboard.table, "joint"),
    **SLOW,
}
# Each is written with its table. No picture is checked, since matplotlib's versions differ.
OTHER_FILES: dict[str, Callable[[Path], None]] = {
    "setups": lambda _: studies.keep_searches(),
    "optimism": optimism_picture.draw,
    "tuning-noise": tuning_noise.draw,
    "leaderboard": leaderboard.draw,
    **{chart.name: partial(finding_pictures.draw, chart) for chart in finding_pictures.CHARTS},
}

MARKED = re.compile(r"^<!-- write_tables\.py: (?P<name>\S+) -->\n(?:\n(?:\|.*\n)+)?", re.M)


def pages_of_tables(root: Path) -> dict[str, Path]:
    pages = root / "README.md", root / "tables/README.md", *sorted(root.glob("docs/**/*.md"))
    marks = [(m["name"], page) for page in pages for m in MARKED.finditer(page.read_text("utf-8"))]
    names = [name for name, _ in marks]
    if wrong := {n for n in (*names, *TABLES) if n not in TABLES or names.count(n) != 1}:
        raise SystemExit(
            f"Each table needs an entry in TABLES and exactly one comment in the manual. Mend "
            f"these: {', '.join(sorted(wrong))}."
        )
    return dict(marks)


def with_table(text: str, name: str, table: str) -> str:
    marked = f"<!-- write_tables.py: {name} -->\n\n{table}"
    return MARKED.sub(lambda mark: marked if mark["name"] == name else mark[0], text)


def main(arguments: Sequence[str] | None = None, root: Path = ROOT) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TABLES))
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing; fail on a difference")
    mode.add_argument("--print", action="store_true", help="write nothing; print the tables")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if name not in TABLES]:
        parser.error(f"There is no table {unknown[0]}. Choose from: {', '.join(TABLES)}.")
    pages, outdated = pages_of_tables(root), []
    for name in options.names or TABLES:
        table, page = TABLES[name](), pages[name]
        if options.print:
            print(table)
            continue
        old = page.read_text("utf-8")
        if (new := with_table(old, name, table)) != old:
            outdated.append(name)
            lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
            print(*difflib.unified_diff(*lines, str(page), name, n=0), sep="")
        if not options.check:
            page.write_text(new, "utf-8", newline="\n")
            if name in OTHER_FILES:
                OTHER_FILES[name](root)
    if outdated and options.check:
        print("To write them anew, run: python docs/scripts/write_tables.py", *outdated)
    elif outdated:
        print("Now read the text around these tables, which may quote them:", *outdated)
    return int(bool(outdated) and options.check)


if __name__ == "__main__":
    raise SystemExit(main())
