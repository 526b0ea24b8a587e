"""Surrogates against whole live searches that they have not seen. It trains and stores nothing.

Run: python docs/scripts/surrogate_runs.py [TABLE]

The table must record a live study. Its runs on one partition start from the same random networks,
so they are left out of a fit together, with all rows of every network that they tried. Networks of
one run are alike, so the intervals are over the partitions.
"""

import argparse
import tempfile
from collections.abc import Sequence

import numpy as np
import pandas as pd

import nasnoise_bench as nb
from nasnoise_bench.analysis.estimate import Estimate, mean_interval, t_interval
from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import FOLDS
from nasnoise_bench.search import Run, answer_frame
from nasnoise_bench.search.searchers import Search, find_searcher, run_all
from nasnoise_bench.store import Table, create_table, open_table
from nasnoise_bench.study.comparisons import shared_budgets
from nasnoise_bench.study.figures import having
from nasnoise_bench.study.searches import comparable, recorded_rows
from nasnoise_bench.surrogate.fitting import fit
from nasnoise_bench.surrogate.model import Surrogate
from nasnoise_bench.surrogate.observations import observe
from nasnoise_bench.surrogate.storage import save_surrogate
from nasnoise_bench.surrogate.validation import GroupFigures, judge

SCORES = ("search_score", "independent_score")


def simulate(table: Table, surrogate: Surrogate, real: pd.DataFrame) -> pd.DataFrame:
    """The answers of the same searches, with the same seeds, where every score is simulated."""
    with tempfile.TemporaryDirectory() as folder:
        save_surrogate(surrogate, create_table(folder, table.info))
        bench = nb.load(folder)
        searches = [
            Search(
                bench.evaluator(row.setup, row.replicate, row.budget),
                find_searcher(row.algorithm),
                row.seed,
                row.run,
            )
            for row in real.itertuples()
        ]
        return answer_frame(run_all(searches))


def spread(answers: pd.DataFrame, score: str) -> float:
    """How far the best searcher's mean lies above the worst one's, averaged over the setups."""
    means = answers.groupby(["setup", "algorithm"])[score].mean().groupby("setup")
    return (means.max() - means.min()).mean()


def spread_ratio(simulated: pd.DataFrame, real: pd.DataFrame, score: str) -> Estimate:
    """The interval is a jackknife's, of the logarithm."""

    def logarithm(landscapes: Sequence[int]) -> float:
        ours, theirs = (having(side, landscape=tuple(landscapes)) for side in (simulated, real))
        return np.log(spread(ours, score) / spread(theirs, score))

    every = real["landscape"].unique()
    left_out = np.array([logarithm(every[every != landscape]) for landscape in every])
    freedom = len(every) - 1
    found = t_interval(logarithm(every), np.sqrt(freedom * left_out.var()), freedom)
    return Estimate(*np.exp([found.value, found.low, found.high]))


def of_one_fit(found: GroupFigures) -> dict[str, float]:
    top = found.top_ranking
    figures = {
        "mean error of one training": found.error,
        "share inside the 90% intervals": found.coverage,
        "top 20%: Spearman of the surrogate": top and top.surrogate,
        "top 20%: Spearman of one real training": top and top.one_training,
        "top 20%: the surrogate's lead": top and top.lead,
    }
    return {name: figure.value for name, figure in figures.items() if figure}


def networks_of(runs: Sequence[Run], partition: int) -> set[str]:
    ours = (run for run in runs if (run.replicate or 0) // FOLDS == partition)
    return {arch for run in ours for arch in (*run.trajectory.archs, *run.held_out)}


def validate_on_runs(table: Table) -> dict[str, Estimate | float]:
    runs = nb.load(table.folder).recorded_runs()
    if not runs or (real := comparable(recorded_rows(table, runs))).empty:
        raise InputError(f"{table.name} records no live study on two partitions. Run study --live.")
    real, rows = having(real, budget=shared_budgets(real)[-1]), observe(table)
    fits, answers = [], []
    for partition, own in real.groupby("landscape"):
        unseen = pd.Index(rows.archs).isin(networks_of(runs, partition))
        surrogate = fit(rows.only(~unseen))
        fits.append(of_one_fit(judge(surrogate, rows.only(unseen))))
        answers.append(simulate(table, surrogate, own))
    by_fit, simulated = pd.DataFrame(fits).dropna(axis=1), pd.concat(answers)
    figures: dict[str, Estimate | float] = {
        name: mean_interval(values.to_numpy()) for name, values in by_fit.items()
    }
    for score in SCORES:
        figures[f"spread of the searchers' {score}, real"] = spread(real, score)
        figures[f"spread of the searchers' {score}, simulated"] = spread(simulated, score)
        figures[f"spread of the searchers' {score}, ratio"] = spread_ratio(simulated, real, score)
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", default="prostate-full")
    try:
        for name, figure in validate_on_runs(open_table(parser.parse_args().table)).items():
            print(f"{name:<56}{figure:.4f}")
    except InputError as error:
        parser.error(str(error))
