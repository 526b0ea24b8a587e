"""Training logs, in which one step may take several rows."""

import numpy as np
import pandas as pd

from nasnoise_bench.formats.importing.vocabulary import Kind, kind_of, words
from nasnoise_bench.formats.results.fields import is_blank


def rows_of_other_measures(frame: pd.DataFrame, score: str) -> np.ndarray:
    """Marks the rows that log something other than the score.

    Lightning logs training and validation on separate rows, with blanks for the other's columns.
    """
    rows = np.zeros(len(frame), dtype=bool)
    blank = is_blank(frame[score])
    if blank.all() or not blank.any() or Kind.FIDELITY not in map(kind_of, frame):
        return rows
    for name in frame:
        if kind_of(name) is Kind.SCORE or name.startswith("lr-"):
            filled = ~is_blank(frame[name])
            if not (filled & ~blank).any():
                rows |= filled
    if not rows.any() and any(kind_of(n) is Kind.SEED or words(n) == ("version",) for n in frame):
        # The other measures were deleted, and their rows repeat a run's step without a score.
        step = frame.groupby(list(frame.columns.drop(score)), sort=False, dropna=False).ngroup()
        return blank & step.isin(step[~blank]).to_numpy()
    return rows
