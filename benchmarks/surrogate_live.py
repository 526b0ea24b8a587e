"""The surrogate of acdc-full against the live searches and the winners, which it has not seen.

Run: python benchmarks/surrogate_live.py [picture.png]

The live searches are replayed from their stored rows. The simulated ones differ in their seed and
replicate, since one replicate of the surrogate is only one draw of luck.
"""

import argparse
import tempfile

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes
from scipy import stats

import nasnoise_bench as nb
from nasnoise_bench.analysis.estimate import mean_interval
from nasnoise_bench.formats.table_selection import CHOSEN_BY_SCORE
from nasnoise_bench.report.style import BLUE, GREY, RED, dress
from nasnoise_bench.search import Run
from nasnoise_bench.store import create_table, open_table
from nasnoise_bench.study.cell_scores import CellScores
from nasnoise_bench.surrogate.fitting import fit
from nasnoise_bench.surrogate.model import Surrogate
from nasnoise_bench.surrogate.observations import observe
from nasnoise_bench.surrogate.storage import save_surrogate

TABLE, REPLICATE, RUNS = "acdc-full", 15, 60
MARKS = np.array([25, 100, 200, 375])


def agreement(surrogate: Surrogate, real: pd.DataFrame) -> dict[str, object]:
    """`real` has a row for each network, and a column for each of its replicates."""
    archs, cells = real.index.tolist(), real.columns.to_numpy()
    levels = (np.arange(50) + 0.5) / 50
    predicted = np.mean([surrogate.quantiles(archs, level)[:, cells] for level in levels], (0, 2))
    low, high = (surrogate.quantiles(archs, level)[:, cells] for level in (0.05, 0.95))
    means = real.mean(axis=1).to_numpy()
    gap = mean_interval(predicted - means)
    return {
        "networks": len(archs),
        "predicted mean": f"{predicted.mean():.4f}",
        "real mean": f"{means.mean():.4f}",
        "predicted minus real": f"{gap.value:+.4f} [{gap.low:+.4f}, {gap.high:+.4f}]",
        "Spearman": f"{stats.spearmanr(predicted, means).statistic:.2f}",
        "within the 90% interval": f"{((low <= real) & (real <= high)).to_numpy().mean():.1%}",
    }


def best_so_far(run: Run) -> np.ndarray:
    return np.maximum.accumulate(run.trajectory.scores)


def compare_trajectories(ax: Axes, live: Run, simulated: list[Run], shifts: np.ndarray) -> None:
    """Simulated scores are moved to the level of the live run's replicate."""
    curves = [best_so_far(run) - shifts[run.replicate] + shifts[REPLICATE] for run in simulated]
    low, median, high = np.quantile(curves, [0.05, 0.5, 0.95], axis=0)
    real, steps = best_so_far(live), np.arange(1, len(median) + 1)
    rows = {"live": real, "simulated": median, "5%": low, "95%": high}
    print(f"\n{live.algorithm}: {live.arch}")
    print(pd.DataFrame(rows, steps).loc[MARKS].T.round(4))
    ax.fill_between(steps, low, high, color=BLUE, alpha=0.2, linewidth=0, label="90% of them")
    ax.plot(steps, median, color=BLUE, label="simulated runs, median")
    ax.step(steps, real, where="post", color=RED, label="live run")
    ax.set(title=live.algorithm, ylim=(median[10], max(high[-1], real[-1]) + 0.002))
    dress(ax, "Trainings", "Best Dice so far")


def draw_winners(ax: Axes, predicted: np.ndarray, real: pd.Series, live: list[str]) -> None:
    colours = np.where(real.index.isin(live), RED, BLUE)
    ax.scatter(predicted, real, c=colours, s=18)
    ax.axline((real.mean(), real.mean()), slope=1, color=GREY, linewidth=1)
    ax.set_title("winners")
    dress(ax, "Predicted mean", "Real mean of 30 trainings")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?")
    options = parser.parse_args()
    table = open_table(TABLE)
    surrogate, scores = fit(observe(table, CHOSEN_BY_SCORE)), CellScores.of(table).standard
    print(f"Fitted on {surrogate.trainings:,} trainings: {surrogate.hash}")
    live = [
        nb.replay(TABLE, algorithm, "1fold", "T", 1, replicate=REPLICATE, fallback="error")[0]
        for algorithm in ("sagomea", "tpe")
    ]
    winners = scores.loc[list(table.planned_samples()["top"])].dropna()
    groups = {run.algorithm: scores.loc[list(run.trajectory.archs), [REPLICATE]] for run in live}
    groups["winners"] = winners
    print(pd.DataFrame({name: agreement(surrogate, real) for name, real in groups.items()}))
    made = surrogate.simulate(winners.index.tolist())
    for name, values in ("real", winners.to_numpy()), ("simulated", made):
        noise = (values - values.mean(axis=0)).std(axis=1, ddof=1).mean()
        print(f"Winners, {name}: noise SD {noise:.4f}, SD of means {values.mean(axis=1).std():.4f}")

    figure, axes = pyplot.subplots(1, 3, figsize=(10.5, 3.3), layout="constrained")
    with tempfile.TemporaryDirectory() as folder:
        # A table without rows, so that the surrogate gives every answer.
        save_surrogate(surrogate, create_table(folder, table.info))
        for ax, run in zip(axes, live, strict=False):
            simulated = list(nb.replay(folder, run.algorithm, "1fold", "T", RUNS))
            compare_trajectories(ax, run, simulated, surrogate.arrays["shifts"])
            hidden = np.quantile(
                [other.independent_score for other in simulated], [0.05, 0.5, 0.95]
            )
            print(f"independent: live {run.independent_score:.4f}, simulated {hidden.round(4)}")
    axes[0].legend(frameon=False, loc="lower right")
    draw_winners(
        axes[2],
        surrogate.means(winners.index.tolist()),
        winners.mean(axis=1),
        [run.arch for run in live],
    )
    if options.picture:
        figure.savefig(options.picture, dpi=100)


if __name__ == "__main__":
    main()
