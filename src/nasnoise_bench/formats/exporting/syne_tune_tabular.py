"""The files of a BlackboxTabular, the only kind of blackbox that Syne Tune's simulator runs on."""

from pathlib import Path

import numpy as np
import pandas as pd

MAX_VALUES = 50_000_000


def write_arrays(
    rows: pd.DataFrame, settings: pd.DataFrame, objectives: list[str], folder: Path
) -> list[int]:
    """Writes the arrays and returns each seed's replicate, or [] if they would be too large.

    The simulator draws any seed for any configuration. So the array holds the configurations of the
    commonest replicate, on the replicates that all of them have.
    """
    runs = rows[["config", "replicate"]].drop_duplicates()
    commonest = runs["replicate"].value_counts().sort_index().idxmax()
    configs = pd.Index(runs["config"][runs["replicate"] == commonest])
    counts = runs["replicate"][runs["config"].isin(configs)].value_counts().sort_index()
    replicates = counts.index[counts == len(configs)]
    steps = pd.Index(np.unique(rows["step"]))
    settings = settings[settings.index.isin(configs)]
    shape = len(replicates), len(steps), len(objectives)
    if len(settings) * np.prod(shape) > MAX_VALUES:
        return []

    rows = rows[rows["config"].isin(configs) & rows["replicate"].isin(replicates)]
    values = np.full((len(configs), *shape), np.nan)
    values[
        configs.get_indexer(rows["config"]),
        replicates.get_indexer(rows["replicate"]),
        steps.get_indexer(rows["step"]),
    ] = rows[objectives].to_numpy(dtype=float, na_value=np.nan)
    one_task = values[np.newaxis, configs.get_indexer(settings.index)]
    folder.mkdir()
    np.save(folder / "objectives_evaluations.npy", one_task)
    np.save(folder / "fidelities_values.npy", steps.to_numpy())
    settings = settings.astype(dict.fromkeys(settings.select_dtypes("category"), str))
    content = settings.to_parquet(index=False, compression="gzip")
    (folder / "hyperparameters.parquet").write_bytes(content)
    return replicates.tolist()
