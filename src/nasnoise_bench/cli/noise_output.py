"""The results of the noise statistics as JSON, and as text in columns."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from typing import Any

from nasnoise_bench import analysis
from nasnoise_bench.analysis import Estimate
from nasnoise_bench.cli.columns import formatted, print_columns
from nasnoise_bench.wording import counted, printable

_WINNERS_SHOWN = 10


def document(result: Any) -> Any:
    """A field `x` that is an estimate becomes `x` and `x_interval`."""
    if isinstance(result, tuple):
        return [document(item) for item in result]
    if not is_dataclass(result):
        return result
    found = {}
    for field in fields(result):
        value = getattr(result, field.name)
        if field.type in (Estimate, Estimate | None):
            found[field.name] = value and value.value
            found[f"{field.name}_interval"] = value and [value.low, value.high]
        else:
            found[field.name] = document(value)
    return found | ({"summary": result.summary} if hasattr(result, "summary") else {})


def print_ranks(ranks: analysis.RankCorrelation) -> None:
    print(
        f"{ranks.configs:,} configurations, {ranks.replicates:,} replicates, {ranks.pairs:,} "
        f"{'pair' if ranks.pairs == 1 else 'pairs'} across {ranks.across}. Intervals are 95%."
    )
    top = f"top {100 * ranks.top:g}%"
    print_columns(
        ("", "Spearman", "Kendall"),
        ("all", *formatted(".4f", ranks.spearman, ranks.kendall)),
        (top, *formatted(".4f", ranks.top_spearman, ranks.top_kendall)),
    )
    rule = {
        "own": "each replicate of the pair in turn",
        "mean": f"the mean of all {ranks.selecting_replicates} replicates",
        "held-out": f"{ranks.selecting_replicates} of the replicates outside the pair",
    }[ranks.select]
    print_columns(
        (f"The {top} is chosen by", f"{ranks.select}: {rule}"),
        (f"Overlap of two replicates' {top}", *formatted(".1%", ranks.top_overlap)),
        ("Regret of picking by one replicate", *formatted(".3g", ranks.regret)),
    )
    shown = ranks.winners[:_WINNERS_SHOWN]
    rows = [(w.replicate, w.config, f"{w.score:.6g}", f"{w.among:,}") for w in shown]
    if hidden := len(ranks.winners) - len(shown):
        rows.append((f"{hidden:,} more in --json", "", "", ""))
    print_columns(("Replicate", "Best configuration", "Score", "Configurations"), *rows)


def print_variance(variance: analysis.VarianceComponents) -> None:
    print(f"{variance.results:,} results of {_configs(variance.configs)}. Intervals are 95%.")
    print_columns(
        ("Mean", f"{variance.mean:.6g}"),
        ("Standard deviation", f"{variance.sd:.4g}"),
        ("Noise of one run (SD)", f"{variance.noise_sd:.4g}"),
        ("Noise that disturbs rankings (SD)", *formatted(".4g", variance.ranking_noise_sd)),
    )
    _print_components("Component", variance)


def print_crossed(variance: analysis.VarianceComponents) -> None:
    _print_components(f"Crossed seeds ({_configs(variance.configs)})", variance)


def _print_components(title: str, variance: analysis.VarianceComponents) -> None:
    rows = [
        (part.name, f"{part.sd:.3g}", f"{part.share:.1%}", ", ".join(part.confounded))
        for part in variance.components
    ]
    print_columns((title, "SD", "Share of variance", "Confounded with"), *rows)


def print_reliability(reliability: analysis.Reliability) -> None:
    rows = [
        (entry.setup, str(entry.trainings), f"{entry.reliability:.3f}", f"{entry.noise_sd:.3g}")
        for entry in reliability.setups
    ]
    print_columns(("Setup", "Trainings", "Reliability", "Noise SD"), *rows)


def print_sources(variation: analysis.SourceVariation) -> None:
    rows = [
        (source.name, f"{source.sd:.3g}", *formatted(".2f", source.fraction_of_split))
        for source in variation.sources
    ]
    title = f"One source alone ({_configs(variation.configs)})"
    print_columns((title, "SD", "Fraction of the split's"), *rows)


def print_comparison(pair: analysis.Comparison) -> None:
    print(
        f"{pair.results:,} {'paired' if pair.paired else 'unpaired'} results of A and B together. "
        f"Intervals are 95%, and rest on {counted(pair.units, pair.unit)}."
    )
    print_columns(
        ("A", pair.a, f"mean {pair.mean_a:.6g}"), ("B", pair.b, f"mean {pair.mean_b:.6g}")
    )
    rows = [("On these data", f"{pair.probability:.3f}", *formatted(".3g", pair.advantage))]
    if wide := pair.over_subjects:
        title = f"Resampling the {wide.subjects:,} subjects too"
        rows.append((title, f"{wide.probability:.3f}", f"{wide.advantage:.3g}"))
    print_columns(("", "P(A beats B)", "A's lead"), *rows)
    print_columns(
        ("Verdict", pair.verdict),
        (
            "P(A beats B) passes 0.75 or 0.25, interval aside",
            "yes" if pair.passes_threshold else "no",
        ),
    )
    if pair.setups:
        print_columns(
            ("Setup", "Evaluations", "Orders the pair as the independent evaluation does"),
            *((s.setup, f"{s.evaluations:,}", f"{s.agreement:.0%}") for s in pair.setups),
        )


def print_plan(plan: analysis.Plan, curse: analysis.WinnersCurse) -> None:
    print(f"A gap of {plan.gap:g}, in the noise of {_configs(plan.configs)}. Intervals are 95%.")
    print_columns(
        ("Noise of one run (SD)", f"{plan.noise_sd:.3g}"),
        ("The gap in SDs", f"{plan.gap_in_sd:.3g}"),
        ("An equal rival leads by as much", f"{plan.chance_by_noise:.1%}"),
        ("Right order from one training each", f"{plan.one_run_probability:.1%}"),
        (f"Trainings each for {100 * plan.probability:g}%", f"{plan.trainings:,.0f}"),
        ("Whole cross-validations each", *formatted(",.0f", plan.partitions)),
        *(
            (f"Right order if only {strategy.name} change", f"{strategy.probability:.1%}")
            for strategy in plan.strategies
        ),
    )
    print_columns(
        ("Winner's curse", "Overstates itself by"),
        (f"Best of {curse.k:,} runs (new {curse.varies})", f"{curse.best_of_runs:.3g}"),
        (f"Best of {curse.k:,} configurations", *formatted(".3g", curse.best_of_configs)),
    )


def print_ending(notes: Iterable[str], summary: str) -> None:
    lines = [f"Note: {printable(note)}" for note in dict.fromkeys(notes)]
    print("", *lines, printable(summary), sep="\n")


def _configs(count: int) -> str:
    return "one configuration" if count == 1 else f"{count:,} configurations"
