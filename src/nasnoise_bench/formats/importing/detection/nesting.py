"""Runs whose fold or seed stands in their name, and runs that lie under a parent run."""

import pandas as pd

from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.column_names import matching
from nasnoise_bench.formats.importing.detection.cases import distinct
from nasnoise_bench.formats.importing.limits import MAX_NESTING
from nasnoise_bench.formats.importing.path_labels import numbered_parts
from nasnoise_bench.formats.importing.vocabulary import Kind, kind_of
from nasnoise_bench.formats.results.fields import TEXT, is_blank, is_numeric, labels
from nasnoise_bench.wording import counted, listed

_PARENT = "parent run"
_RUN_NAME = "tags.mlflow.runName"
# The columns of a run's id, of its parent's id and of its name.
_LINKS = (
    ("run_id", "tags.mlflow.parentRunId", _RUN_NAME),
    ("Run ID", "mlflow.parentRunId", "Name"),
    ("Run ID", "Parent Run ID", "Name"),
    ("run_id", "parent_run_id", "run_name"),
    ("Name", "Group", "Name"),
)
_SETTINGS = (Kind.CONFIG, Kind.SETTING)
_REPLICATES = (Kind.SEED, Kind.REPEAT, Kind.SPLIT)


def without_parents(frame: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    """Drops the runs that only group others, and hands their settings down to their children."""
    link = next((link for link in _LINKS if {*link[:2]} <= {*frame.columns}), None)
    if link is None or is_blank(frame[link[1]]).all():
        return frame
    ids, above = labels(frame[link[0]]), labels(frame[link[1]])
    is_parent = (
        ids.isin(above[(above != ids) & (above != "")]) & ~ids.duplicated(False)
    ).to_numpy()
    parents, children = frame[is_parent].set_axis(ids[is_parent]), frame[~is_parent].copy()
    above = title = above[~is_parent]
    if link[2] in frame:
        title = above.map(labels(parents[link[2]])).fillna(above).astype(TEXT)
    # A column of unknown meaning may be the score, unless no child has it.
    handed = [
        name
        for name in frame
        if kind_of(name) in (*_SETTINGS, *_REPLICATES)
        or (kind_of(name) is Kind.UNKNOWN and is_blank(children[name]).all())
    ]
    for _ in range(MAX_NESTING):
        if not (found := above.isin(parents.index).to_numpy()).any():
            break
        for name in handed:
            lacks = found & is_blank(children[name])
            children[name] = children[name].mask(lacks, parents[name].reindex(above).array)
        above = above.map(labels(parents[link[1]])).fillna("")
    if len(parents):
        remarks.notes.append(f"Left out {counted(len(parents), 'run')} that only group others.")
    children = children.drop(columns=link[1])
    return children.assign(**{_PARENT: title}) if _needs_parents(children, title) else children


def _needs_parents(children: pd.DataFrame, parent: pd.Series) -> bool:
    """Whether runs of different parents would otherwise pass for one configuration's."""
    varying = [n for n in children if 1 < children[n].nunique() <= len(children) / 2]
    settings = [name for name in varying if kind_of(name) in (*_SETTINGS, Kind.UNKNOWN)]
    rows, parents = children.assign(**{_PARENT: parent}), parent.nunique()
    seeds = [name for name in children if kind_of(name) in (Kind.SEED, Kind.REPEAT)]
    if distinct(rows, [_PARENT, *seeds]) == parents:  # each parent groups the runs of one seed
        settings += seeds
    elif settings:
        settings += [name for name in children if kind_of(name) in _REPLICATES]
    return distinct(rows, [_PARENT, *settings]) > distinct(rows, settings)


def with_replicates_of_names(
    frame: pd.DataFrame, choices: Choices, remarks: Remarks
) -> pd.DataFrame:
    """Moves the seed or fold in names such as unet_seed1 or fold_0 into a column of its own."""
    named = [*choices.config, *filter(None, (choices.seed, choices.split, choices.case))]
    chosen = {n for entry in named for part in entry.split(",") for n in matching([*frame], part)}
    for name in frame.columns.difference(list(chosen), sort=False):
        if is_numeric(frame[name]) or not (
            kind_of(name) in (Kind.CONFIG, Kind.ID) or name == _RUN_NAME
        ):
            continue
        kinds = set(map(kind_of, frame))
        wanted = ["fold", "seed"] + ["repeat"] * (Kind.SEED not in kinds)
        first = [[frame[name].iloc[0]]]
        if not numbered_parts(first, wanted, named=True)[1]:
            continue
        codes, texts = pd.factorize(frame[name])
        rest, columns = numbered_parts([[text] for text in texts.tolist()], wanted, named=False)
        if not columns or len(texts) == 1:
            continue
        remarks.notes.append(f"The names in {listed([name])} give {listed(list(columns))}.")
        columns = {n: values for n, values in columns.items() if kind_of(n) not in kinds}
        columns[name] = [parts[0] or name for parts in rest]
        frame = frame.assign(**{n: pd.array(v, dtype=TEXT).take(codes) for n, v in columns.items()})
    return frame
