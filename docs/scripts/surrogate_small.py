"""A table's stored surrogate against the real means of a smaller space on the same scans.

Run: python docs/scripts/surrogate_small.py [TABLE [TRUTH]]

Each network's real mean on the 30 replicates is set against the mean of its 30 simulated scores,
which is what a user is answered. No row of TRUTH enters the fit. A few of its networks may have
rows in TABLE too, so the figures are also given without those.
"""

import argparse
from dataclasses import replace

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.store import Table, open_table
from nasnoise_bench.study.replicate_scores import ReplicateScores
from nasnoise_bench.surrogate.storage import fit_command, load_surrogate

FAR = 0.05  # in Dice


def against_real_means(table: Table, truth: Table) -> pd.DataFrame:
    if differences := table.info.differences(replace(truth.info, space=table.info.space)):
        raise InputError(f"{truth.name} was not trained as {table.name} was: {differences[0]}.")
    if (surrogate := load_surrogate(table)) is None:
        raise InputError(f"{table.name} has no surrogate. Run: {fit_command(table)}")
    real = ReplicateScores.of(truth).complete.mean(axis=1)
    archs = real.index.tolist()
    predicted = pd.Series(surrogate.simulate(archs).mean(axis=1), archs)
    noiseless = pd.Series(surrogate.means(archs), archs)

    def figures(real: pd.Series) -> dict[str, float]:
        errors = (predicted[real.index] - real).abs()
        return {
            "networks": len(real),
            "of which it refuses": sum(bool(surrogate.reach.beyond(arch)) for arch in real.index),
            "Spearman": real.corr(predicted, method="spearman"),
            "Spearman without the simulated noise": real.corr(noiseless, method="spearman"),
            "mean error": errors.mean(),
            f"share off by more than {FAR}": (errors > FAR).mean(),
        }

    trained = real.index.isin(table.read(["arch"])["arch"].unique().to_pylist())
    return pd.DataFrame(
        {"all": figures(real), "without rows in the table": figures(real[~trained])}
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", default="prostate-full")
    parser.add_argument("truth", nargs="?", default="prostate-core")
    options = parser.parse_args()
    try:
        found = against_real_means(open_table(options.table), open_table(options.truth))
    except InputError as error:
        parser.error(str(error))
    print(found.to_string(float_format="{:.4g}".format))
