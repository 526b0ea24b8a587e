"""The finished `joint` tables side by side, each in a column."""

from collections.abc import Callable
from itertools import combinations

from nasnoise_bench.analysis import variable_effects
from nasnoise_bench.formats import load_results
from nasnoise_bench.store import KEY, Table, open_table
from nasnoise_bench.store.standard import is_standard
from result_tables.checkpoints import predictions
from result_tables.tasks import description, fair_scores
from result_tables.text import markdown

JOINT = {"hippocampus": "hippocampus-joint"}

Figures = dict[str, str]


def failures(table: Table) -> Figures:
    """Of the trainings on the standard replicates, where every configuration counts alike."""
    rows = table.to_pandas([*KEY, "status"])
    statuses = rows["status"][is_standard(rows)]
    counts = {status: int((statuses == status).sum()) for status in ("collapsed", "diverged")}
    counts = {"failed": sum(counts.values())} | counts
    return {name: f"{count / len(statuses):.3%} ({count:,})" for name, count in counts.items()}


def importances(table: Table) -> Figures:
    """Each variable's share of the real variance between configurations."""
    results = load_results(table.folder, cells="standard")
    found = variable_effects(results.frame, results.variables)
    shares = {variable.name: variable.importance for variable in found.variables}
    shares["interactions"] = found.interactions
    return {name: f"{share:.1%}" for name, share in shares.items()}


def strongest_pair(table: Table) -> Figures:
    """The two variables that interact most, and their importance when they count as one."""
    results = load_results(table.folder, cells="standard")
    means = results.frame.groupby("config", observed=True)["score"].mean()
    assert results.variables is not None
    variables = results.variables.loc[means.index].astype(str)

    def explained(*names: str) -> float:
        return means.groupby([variables[name] for name in names]).transform("mean").var()

    pairs = combinations(variables, 2)
    a, b = max(pairs, key=lambda pair: explained(*pair) - sum(map(explained, pair)))
    joined = variables.drop(columns=[a, b]).assign(pair=variables[a] + " " + variables[b])
    share = variable_effects(results.frame, joined)["pair"].importance
    return {
        "the two that interact most": f"`{a}` and `{b}`",
        "their own two shares plus their interaction": f"{share:.1%}",
    }


def overview(table: Table) -> Figures:
    """The best configuration takes a row for each of its parts, since its name is long."""
    found = description(fair_scores(table))
    del found["configurations with 30 replicates"]
    network, *settings = found.pop("best configuration").strip("`").split("+")
    best = {f"its `{name}`": value for name, value in (each.split("=") for each in settings)}
    failed = {"failed trainings": failures(table)["failed"]}
    return found | failed | {"the best configuration's network": f"`{network}`"} | best


def named_importances(table: Table) -> Figures:
    shares = importances(table)
    together = {"all interactions": shares.pop("interactions")} | strongest_pair(table)
    return {f"`{name}`": share for name, share in shares.items()} | together


def early_scores(table: Table) -> Figures:
    found, epochs = predictions(table), table.info.profile["schedule"]["checkpoints"]
    return {f"epoch {epoch}": found[f"epoch {epoch}, the same training"] for epoch in epochs}


def side_by_side(corner: str, figures: Callable[[Table], Figures]) -> str:
    columns = [figures(open_table(name)) for name in JOINT.values()]
    rows = ([row, *(column[row] for column in columns)] for row in columns[0])
    return markdown([corner, *(f"`{name}`" for name in JOINT.values())], rows)
