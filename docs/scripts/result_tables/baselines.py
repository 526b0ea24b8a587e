"""The size, the cost and the Dice of the built-in baselines."""

from nasnoise_bench import load
from result_tables.text import markdown

TABLE = "acdc-full"


def table() -> str:
    bench, rows = load(TABLE), []
    trainings = bench.table.to_pandas(["arch", "parameters", "flops", "seconds"])
    medians = trainings.groupby("arch", observed=True).median().loc[list(bench.table.baselines())]
    for row in medians.sort_values("parameters").itertuples():
        scores = (bench.query_many([row.Index], setup=setup)[0] for setup in ("cv", "3cv"))
        costs = f"{row.parameters / 1e6:.1f} M", f"{row.flops / 1e6:,.0f}", f"{row.seconds:.0f}"
        dice = (f"{score:.3f}".replace("nan", "not trained") for score in scores)
        rows.append([f"`{row.Index}`", *costs, *dice])
    header = "name", "parameters", "MFLOP a slice", "seconds a training"
    return markdown([*header, "Dice, `cv`", "Dice, `3cv`"], rows)
