"""What a user says of a new table, in options or in a plan."""

from dataclasses import dataclass
from pathlib import Path

from nasnoise_bench.space.spaces import Grid
from nasnoise_bench.store import RowDetail


@dataclass(frozen=True)
class Choices:
    """What defines a table. A None takes the existing table's value, or else the default.

    Attributes:
        space: "core", the default, "full" or "joint".
        profile: A shipped profile's name or a TOML file. The default is "small".
        cases: The first so many subjects make the folds, with one case each. By default the folds
            hold every case that is not for testing.
        test_cases: So many further subjects stay outside every fold. By default these are the
            subjects in the scans' own test folder.
        subjects: A CSV file with the columns case and subject, or "distinct" if all cases are of
            different people.
        dataset: The name that the scans must be known by.
        grid: The values of each hyperparameter to vary, such as {"learning_rate": [0.1, 0.2]}.
        rows: How much the table keeps of each training. By default everything.
        labels: What the values in the masks mean, such as "background=255,disc=128,cup=0".
    """

    space: str | None = None
    profile: str | Path | None = None
    cases: int | None = None
    test_cases: int | None = None
    subjects: str | Path | None = None
    dataset: str | None = None
    grid: Grid | None = None
    rows: RowDetail | None = None
    labels: str | None = None
