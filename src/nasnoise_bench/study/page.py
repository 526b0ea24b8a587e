"""The study's report, made from its stored results."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from importlib.metadata import version

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.report import Listing, Page, Section
from nasnoise_bench.report.sections import ranking, seeds
from nasnoise_bench.report.sections.noise import SOURCES_TITLE
from nasnoise_bench.store import Table
from nasnoise_bench.study import noise_sections, row_sections, search_sections, sources_section
from nasnoise_bench.study.figures import written
from nasnoise_bench.study.noise import Noise

Results = Mapping[str, pd.DataFrame]


def study_page(
    table: Table,
    identity: Mapping[str, object],
    noise: Noise,
    results: Results,
    skipped: Mapping[str, str],
) -> Page:
    sections = _verdicts(results["findings"])
    for title, needs, make in _questions(noise, results):
        if not any(name in results or name in skipped for name in needs):
            continue  # The question does not arise for this table.
        if not any(name in results for name in needs):
            sections.append(Section(title, skipped[needs[0]], answered=False))
            continue
        try:
            section = make(title)
        except InputError as error:
            section = Section(title, str(error), answered=False)
        notes = [*section.notes, *(skipped[name] for name in needs if name in skipped)]
        sections.append(replace(section, notes=notes))
    dataset = table.info.dataset
    introduction = [
        f"The space {table.info.space} on {dataset.name}, {len(dataset.cases)} cases. Scores are "
        "Dice, and brackets are 95% intervals. All of them hold for these patients and this recipe."
    ]
    credit = {"licence": dataset.licence, "citation": dataset.source}
    made = ", ".join(f"{key.replace('_', ' ')} {v}" for key, v in identity.items() if v is not None)
    footer = [f"Data {name}: {text}" for name, text in credit.items() if text]
    footer.append(f"Made by NASNoise-Bench {version('nasnoise-bench')}: {made}.")
    return Page(f"The noise study on {table.name}", sections, introduction, (), footer)


def _questions(
    noise: Noise, results: Results
) -> list[tuple[str, tuple[str, ...], Callable[[str], Section]]]:
    """Each section's title, the results of which it needs at least one, and its function."""
    own = (
        ("Which algorithm finds the best search score?", ("runs",), search_sections.algorithms),
        ("Are the configurations found really better?", ("runs",), search_sections.setups),
        ("Does bayes find better configurations?", ("bayes",), search_sections.bayes),
        ("Are two good configurations told apart?", ("all_pairs", "one_pair"), row_sections.pairs),
        ("Which configurations are best?", ("best",), row_sections.best),
    )
    return [
        (ranking.TITLE, ("ranks",), lambda _: noise_sections.ranking(noise, results)),
        (SOURCES_TITLE, ("variance",), lambda _: noise_sections.sources(noise, results)),
        (sources_section.TITLE, ("sources",), lambda _: sources_section.search_as_source(results)),
        (seeds.TITLE, ("false_alarms",), lambda _: seeds.false_alarms(noise.seed_false_alarms)),
        *((title, needs, partial(make, results=results)) for title, needs, make in own),
    ]


def _verdicts(findings: pd.DataFrame) -> list[Section]:
    titles = {
        "table": "Do the published findings hold?",
        "surrogate": "What does the surrogate indicate?",
    }
    method = (
        "The findings are those of Dushatskiy, Alderliesten and Bosman (arXiv 2202.02078), and on "
        "sources of variance those of Bouthillier et al. (MLSys 2021). A finding holds if our "
        "whole interval agrees with it, and does not hold if none of it does. The intervals are "
        "not corrected for their number."
    )
    sections = []
    for basis, title in titles.items():
        ours = findings[findings["basis"] == basis]
        if ours.empty:
            continue
        counts = ", ".join(f"{n} × “{name}”" for name, n in ours["verdict"].value_counts().items())
        real = basis == "table"
        lead = "On real trainings alone" if real else "On simulated ones, as an indication only"
        rows = [(r.figure, r.published, written(r, ".3g"), r.verdict) for r in ours.itertuples()]
        listing = Listing(("Figure", "Published", "Ours", "Verdict"), rows)
        notes = ["A finding that is not listed cannot be tested on this table."] * real
        finding = f"{lead}. Of {len(ours)} figures, several for each finding: {counts}."
        sections.append(Section(title, finding, [method], (), [listing], notes))
    return sections
