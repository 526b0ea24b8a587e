"""The best configurations, beside the baselines."""

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.study.figures import mean_of, named
from nasnoise_bench.study.replicate_scores import ReplicateScores, partition_means

_SHOWN = 3
_CHOOSING, SCORING = [3, 4, 5], [0, 1, 2]  # Baselines are planned on the SCORING partitions.


def best_networks(scores: ReplicateScores) -> pd.DataFrame:
    """Configurations are chosen on three partitions and scored on the other three.

    `lead` is how far the first configuration is ahead of a row, on the partitions that both have.
    """
    found = partition_means(scores.complete)
    chosen = found[_CHOOSING].mean(axis=1).sort_values(ascending=False, kind="stable")[:_SHOWN]
    means = pd.concat([found.loc[chosen.index], partition_means(scores.baselines)])[SCORING]
    means = means.dropna(how="all")
    if means.empty:
        raise InputError("No configuration has all 30 standard replicates.")
    rows = []
    for name, values in means.iterrows():
        is_led = len(chosen) and name != chosen.index[0]
        lead = mean_of(means.iloc[0] - values if is_led else [])
        rows.append(
            {"network": name, "baseline": name not in chosen.index, "among": len(found)}
            | {"parameters": scores.parameters[name], "partitions": values.count()}
            | mean_of(values)
            | named("lead", lead)
        )
    return pd.DataFrame(rows)
