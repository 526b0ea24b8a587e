"""The finished `joint` tables side by side, each in a column."""

from collections.abc import Callable

from nasnoise_bench.analysis import variable_effects
from nasnoise_bench.formats import load_results
from nasnoise_bench.space.configurations import stored_configuration
from nasnoise_bench.store import KEY, Table, open_table
from nasnoise_bench.store.standard import is_standard
from result_tables.checkpoints import predictions
from result_tables.tasks import description, fair_scores
from result_tables.text import markdown

JOINT = {task: f"{task}-joint" for task in ("hippocampus", "prostate")}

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
    shares = {f"`{variable.name}`": f"{variable.importance:.1%}" for variable in found.variables}
    pair = found.strongest_interaction
    return shares | {
        "all interactions": f"{found.interactions:.1%}",
        "the two that interact most": "`{}` and `{}`".format(*pair.names) if pair else "not clear",
        "their own two shares plus their interaction": f"{pair.together:.1%}" if pair else "",
    }


def overview(table: Table) -> Figures:
    """The best configuration takes a row for each of its parts, since its name is long."""
    scores = fair_scores(table)
    found, best = description(scores), stored_configuration(str(scores.mean(axis=1).idxmax()))
    del found["configurations with 30 replicates"], found["best configuration"]
    found["failed trainings"] = failures(table)["failed"]
    found["the best configuration's network"] = f"`{best.network}`"
    return found | {f"its `{name}`": str(value) for name, value in best.hyperparameters}


def early_scores(table: Table) -> Figures:
    found, epochs = predictions(table), table.info.profile["schedule"]["checkpoints"]
    return {f"epoch {epoch}": found[f"epoch {epoch}, the same training"] for epoch in epochs}


def side_by_side(corner: str, figures: Callable[[Table], Figures]) -> str:
    columns = [figures(open_table(name)) for name in JOINT.values()]
    rows = ([row, *(column[row] for column in columns)] for row in columns[0])
    return markdown([corner, *(f"`{name}`" for name in JOINT.values())], rows)
