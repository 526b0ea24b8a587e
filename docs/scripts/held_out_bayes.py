"""Does `bayes` need fewer trainings than its rivals, on tasks that its design never saw?

python docs/scripts/held_out_bayes.py

It meets four built-in searchers that get ten times its trainings, and the outside optimisers that
the tables ship, which get three times its trainings. The best rival of each group is chosen on the
same runs, which favours that rival a little. This trains nothing.
"""

import argparse
from collections.abc import Sequence

import pandas as pd

import nasnoise_bench as nb
from nasnoise_bench.analysis import Estimate
from nasnoise_bench.leaderboards import Leaderboard
from nasnoise_bench.leaderboards.entrants import BUILT_IN
from nasnoise_bench.leaderboards.standings import paired_tests
from nasnoise_bench.leaderboards.tasks import ALL

HELD_OUT = "breast-joint", "nuclei-joint", "prostate-joint"
RIVALS = "ls", "gomea", "sagomea", "tpe"
RUNS = 600
# The trainings of `bayes`, and those of its rivals.
AGAINST_BUILT_IN, AGAINST_OUTSIDE = (150, 1500), (125, 375)


def compare(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """The advantage of `bayes` over each rival, paired by landscape. The best rival comes first."""
    # Tests pair the rows of one budget, so both sides get the same label.
    rows = pd.concat([ours, theirs]).assign(budget=0)
    rows["searcher"] = pd.Categorical(rows["searcher"], rows["searcher"].unique())
    tests = pd.DataFrame(paired_tests(rows, own=["bayes"])).query("a == 'bayes'")
    return tests.rename(columns={"b": "rival"}).set_index("rival").sort_values("advantage")


def report(bayes: Leaderboard, budget: int, rivals: Leaderboard, names: Sequence[str]) -> str:
    ours = bayes.runs[bayes.runs["budget"] == budget]
    theirs = rivals.runs[rivals.runs["searcher"].isin(names)]
    own = bayes.rows.set_index(["task", "searcher", "budget"]).loc[ALL, "bayes", budget]
    means = rivals.rows[rivals.rows["task"] == ALL].set_index("searcher")
    tests, tasks = compare(ours, theirs), [task.name for task in bayes.tasks]
    table = pd.DataFrame(
        {
            "runs a task": means["runs"],
            "regret": means.apply(interval, axis=1, name="regret"),
            "advantage of bayes": tests.apply(interval, axis=1, name="advantage"),
            "p (Holm)": tests["p"].map("{:.3f}".format),
        }
    )
    for task in tasks:
        on_task = compare(ours[ours["task"] == task], theirs[theirs["task"] == task])
        table[f"on {task}"] = on_task.apply(interval, axis=1, name="advantage")
    best = tests.iloc[0]
    clarity = "excludes" if best["advantage_low"] * best["advantage_high"] > 0 else "includes"
    return (
        f"With {budget} trainings, bayes has a regret of {interval(own, 'regret')}. Its rivals "
        f"have {theirs['budget'].iloc[0]:,} trainings.\n{table.loc[tests.index].to_string()}\n"
        f"Its mean {'reaches' if best['advantage'] >= 0 else 'does not reach'} that of the best "
        f"rival, {tests.index[0]}, and the interval of the difference {clarity} 0.\n"
    )


def interval(row: pd.Series, name: str) -> str:
    return f"{Estimate(row[name], row[f'{name}_low'], row[f'{name}_high']):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=HELD_OUT)
    parser.add_argument("--runs", type=int, help=f"by default {RUNS}, or all that are shipped")
    given = parser.parse_args()
    tasks, runs = [nb.load(table) for table in given.tables], given.runs or RUNS
    shipped = nb.leaderboard((), tasks, AGAINST_OUTSIDE[1], given.runs)
    if not (outside := [name for name in shipped.searchers if name not in BUILT_IN]):
        parser.error("These tables ship no outside optimiser. Run scripts/ship_runs.py first.")
    built_in = nb.leaderboard(RIVALS, tasks, AGAINST_BUILT_IN[1], runs)
    bayes = nb.leaderboard("bayes", tasks, [AGAINST_OUTSIDE[0], AGAINST_BUILT_IN[0]], runs)
    print(report(bayes, AGAINST_BUILT_IN[0], built_in, RIVALS))
    print(report(bayes, AGAINST_OUTSIDE[0], shipped, outside))
    print(*dict.fromkeys([*shipped.notes, *built_in.notes, *bayes.notes]), sep="\n")


if __name__ == "__main__":
    main()
