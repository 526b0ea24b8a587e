"""The surrogate of acdc-full against the live searches and the winners, which it has not seen.

Run: python docs/scripts/surrogate_live.py [picture.png]

The live searches are replayed from their stored rows. The simulated ones run on the same replicate,
and differ in the searcher's seed.
"""

import argparse
import tempfile

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes

import nasnoise_bench as nb
from nasnoise_bench.analysis.estimate import mean_interval
from nasnoise_bench.report.style import BLUE, GREY, RED, dress
from nasnoise_bench.search import Run
from nasnoise_bench.store import create_table, open_table
from nasnoise_bench.study.replicate_scores import ReplicateScores
from nasnoise_bench.surrogate.model import Surrogate
from nasnoise_bench.surrogate.storage import load_surrogate, save_surrogate
from result_tables.surrogates import expected

TABLE, REPLICATE, RUNS = "acdc-full", 15, 60
UNSEARCHED = slice(25, 30)  # the replicates that none of the winners' searches saw
MARKS = [25, 100, 200, 375]
BAND = [0.05, 0.5, 0.95]


def compare_trajectories(ax: Axes, live: Run, simulated: tuple[Run, ...]) -> None:
    real, *curves = (np.maximum.accumulate(run.trajectory.scores) for run in (live, *simulated))
    low, median, high = np.quantile(curves, BAND, axis=0)
    steps = np.arange(1, len(real) + 1)
    rows = pd.DataFrame({"live": real, "5%": low, "simulated": median, "95%": high}, steps)
    rows = rows.loc[MARKS].T
    hidden = np.quantile([run.independent_score for run in simulated], BAND)
    rows["independent"] = [live.independent_score, *hidden]
    print(f"\n{live.algorithm}: {live.arch}\n{rows.round(4)}")
    ax.plot(steps, median, color=BLUE, label="simulated runs, median")
    ax.fill_between(steps, low, high, color=BLUE, alpha=0.2, linewidth=0, label="90% of them")
    ax.step(steps, real, where="post", color=RED, label="live run")
    ax.set(title=live.algorithm, ylim=(0.795, 0.84))
    dress(ax, "Trainings", "Best Dice so far")


def compare_winners(ax: Axes, surrogate: Surrogate, real: pd.DataFrame, live: list[str]) -> None:
    """A search also picks the networks whose simulated error is in their favour. So a
    surrogate's answers for winners can lie above what it expects of them."""
    predicted, means = expected(surrogate, real), real.mean(axis=1)
    answers, theirs = surrogate.simulate(real.index.tolist()), ~real.index.isin(live)
    gaps = {
        "expected": predicted - means.to_numpy(),
        "unsearched answers": (answers - real.to_numpy())[:, UNSEARCHED].mean(axis=1),
    }
    print(f"\nThe {theirs.sum()} winners of simulated searches:")
    for name, gap in gaps.items():
        print(f"  {name} minus real: {mean_interval(gap[theirs]):+.4f}")
    for name, values in ("real", real.to_numpy()[theirs]), ("simulated", answers[theirs]):
        noise = (values - values.mean(axis=0)).std(axis=1, ddof=1).mean()
        print(f"  SD of a network's noise, {name}: {noise:.4f}")
    for chosen, colour, name in (theirs, BLUE, "simulated"), (~theirs, RED, "live"):
        ax.scatter(predicted[chosen], means[chosen], c=colour, s=18, label=f"of {name} searches")
    ax.axline((means.mean(), means.mean()), slope=1, color=GREY, linewidth=1)
    ax.set_title("winners")
    dress(ax, "Predicted mean", "Real mean of 30 trainings")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?")
    options = parser.parse_args()
    table = open_table(TABLE)
    surrogate, live = load_surrogate(table), nb.load(TABLE).recorded_runs()
    assert surrogate
    winners = ReplicateScores.of(table).complete.loc[list(table.planned_samples()["top"])]

    figure, axes = pyplot.subplots(1, 3, figsize=(10.5, 3.3), layout="constrained")
    with tempfile.TemporaryDirectory() as folder:
        # A table without rows, so that the surrogate gives every answer.
        save_surrogate(surrogate, create_table(folder, table.info))
        for ax, run in zip(axes[:2], live, strict=True):
            simulated = nb.replay(
                folder, run.algorithm.partition("-")[0], "1fold", "T", RUNS, replicate=REPLICATE
            )
            compare_trajectories(ax, run, simulated)
    compare_winners(axes[2], surrogate, winners, [run.arch for run in live])
    for ax in axes[::2]:
        ax.legend(frameon=False, loc="lower right", fontsize="small")
    if options.picture:
        figure.savefig(options.picture, dpi=100)


if __name__ == "__main__":
    main()
