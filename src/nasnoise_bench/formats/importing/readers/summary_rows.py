"""Rows such as "Mean" under the results, which must not pass for runs."""

import re
import statistics
from collections.abc import Callable

import pandas as pd

from nasnoise_bench.formats.importing.choices import Remarks
from nasnoise_bench.formats.importing.numbers import is_number
from nasnoise_bench.formats.importing.vocabulary import words
from nasnoise_bench.wording import counted, listed

# These labels can also name a configuration (a kind of pooling, say), so more evidence is needed.
_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    **dict.fromkeys(("mean", "avg", "average"), statistics.fmean),
    **dict.fromkeys(("max", "maximum"), max),
    **dict.fromkeys(("min", "minimum"), min),
    "median": statistics.median,
    "sum": sum,
}
_CERTAIN = re.compile(
    r"(standard|std|st) ?(deviation|dev|error|err)|std|sd|sem|variance|count|(grand |sub)?total"
    r"|(mean|avg|average) (std|sd)|overall( mean| average)?|mittelwert|standardabweichung|summe"
)
_QUANTILE = re.compile(r"(?i)\d\d? ?(%|(th )?(quantile|percentile))")
_TAIL_ROWS = 30


def is_summary_label(text: str) -> bool:
    label = " ".join(words(text))
    return label in _STATISTICS or bool(_CERTAIN.fullmatch(label))


def without_summary_rows(body: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    tail = body.tail(_TAIL_ROWS).to_numpy().tolist()
    block: list[list[str]] = []
    while tail and (_may_summarise(_label(tail[-1])) or _is_footnote(tail[-1])):
        block.insert(0, tail.pop())
    while block and _QUANTILE.fullmatch(_label(block[0])):  # 25% may be a share of the data
        block.pop(0)
    # The block may begin with results that only look like summaries.
    for first, row in enumerate(block):
        end = len(body) - len(block) + first
        if end and _starts_summary(row, block[first:], body, end):
            skipped = [_label(row) for row in block[first:]]
            remarks.notes.append(
                f"Skipped {counted(len(skipped), 'row')} under the results: {listed(skipped)}."
            )
            return body.iloc[:end]
    new = [_label(row) for row in block if _is_new(row, body, len(body) - len(block))]
    if doubtful := [label for label in new if new.count(label) == 1]:
        remarks.warnings.append(
            f"The last rows, {listed(doubtful)}, were read as results, since they do not "
            "summarise the rows above. Delete them if they are not results."
        )
    return body


def _may_summarise(label: str) -> bool:
    return is_summary_label(label) or bool(_QUANTILE.fullmatch(label))


def _label(row: list[str]) -> str:
    return next((field for field in row if field), "")


def _is_footnote(row: list[str]) -> bool:
    label = _label(row)
    is_prose = len(label.split()) > 3 or ": " in label or label.startswith(("*", "#", "```"))
    return len(row) > 1 and sum(map(bool, row)) == 1 and is_prose


def _is_new(row: list[str], body: pd.DataFrame, end: int) -> bool:
    label = _label(row)
    return end > 0 and not (body.iloc[:end, row.index(label)] == label).any()


def _starts_summary(row: list[str], block: list[list[str]], body: pd.DataFrame, end: int) -> bool:
    if not _is_new(row, body, end) or sum(_label(other) == _label(row) for other in block) > 1:
        return False
    statistic = _STATISTICS.get(" ".join(words(_label(row))))
    after_gap = body.index[end] > body.index[end - 1] + 1
    if statistic is None or after_gap:
        return True
    checks: list[bool] = []
    for position, field in enumerate(row):
        above = body.iloc[:end, position]
        if not field and (above != "").all():
            return True
        if is_number(field) and len(checks) < 5:
            values = [_value(text) for text in above.tolist() if is_number(text)]
            rounding = 10.0 ** -len(re.split("[.,]", field + ".")[1].rstrip("% "))
            checks.append(
                bool(values) and abs(statistic(values) - _value(field)) <= rounding + 1e-9
            )
    return 2 * sum(checks) > len(checks) or not checks


def _value(text: str) -> float:
    plain = re.sub(r"[% ']", "", text).replace("−", "-").replace(",", ".")
    return float(plain.replace(".", "", plain.count(".") - 1))
