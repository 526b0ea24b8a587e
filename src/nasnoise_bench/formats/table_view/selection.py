"""Which of a table's trainings an analysis sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import FOLDS
from nasnoise_bench.store.standard import is_standard
from nasnoise_bench.store.table import BASELINES

CELLS = {
    "standard": "the standard replicates",
    "crossed": "the crossed seeds",
    "all": "all replicates",
}
_REPRESENTATIVE = ("exhaustive", "uniform")
CHOSEN_BY_SCORE = ("search", "top")

Samples = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Selection:
    rows: pd.Series
    description: str
    notes: tuple[str, ...]


def select_rows(
    trainings: pd.DataFrame,
    samples: Samples,
    sample: str | None,
    cells: str | None,
    preferred: Mapping[str, str],
) -> Selection:
    """Chooses the rows. `preferred` holds the `sample` and `cells` to use if the user gave none."""
    arch, notes = trainings["arch"], []
    sample = sample or preferred.get("sample")
    if cells is not None and cells not in CELLS:
        raise InputError(f"There is no --cells {cells!r}. Choose from {', '.join(CELLS)}.")
    if sample is not None and sample != "all" and sample not in samples:
        raise InputError(
            f"It has no sample {sample!r}. Choose from {', '.join([*samples, 'all'])}."
        )
    if sample is None:
        in_space = {name for key in samples if key in _REPRESENTATIVE for name in samples[key]}
        eligible = ~arch.isin(set(samples.get(BASELINES, ())) - in_space)
    else:
        eligible = arch.isin(samples[sample]) if sample != "all" else arch.notna()

    if cells is None:
        options = list(dict.fromkeys([preferred.get("cells", "standard"), "standard", "all"]))
        usable = (c for c in options if len(_replicated(arch[eligible & _in_cells(trainings, c)])))
        cells = next(usable, "all")
        if cells != options[0]:
            notes.append(f"No architecture has several trainings on {CELLS[options[0]]}.")
    rows = eligible & _in_cells(trainings, cells)
    if not rows.any():
        raise InputError(
            f"It has no such trainings on {CELLS[cells]}. Try --cells all --sample all."
        )

    if sample is None:
        members, title = _default_sample(arch[rows], samples, notes)
        rows &= arch.isin(members)
    else:
        title = "all architectures" if sample == "all" else f"the sample {sample}"
        if sample != "all" and arch[rows].nunique() < len(samples[sample]):
            title = f"part of {title}"
    if left := len(rows) - int(rows.sum()):
        notes.append(
            f"{left:,} other trainings are left out; see --sample {'|'.join([*samples, 'all'])} "
            f"and --cells {'|'.join(CELLS)}."
        )
    if (folds := trainings[rows].groupby("partition")["fold"].nunique().max()) < FOLDS:
        notes.append(f"No cross-validation is whole: the fullest has {folds} of its {FOLDS} folds.")
    return Selection(rows, f"{title} on {CELLS[cells]}", tuple(notes))


def _in_cells(trainings: pd.DataFrame, cells: str) -> pd.Series:
    if cells != "crossed":
        return pd.Series(is_standard(trainings) if cells == "standard" else True, trainings.index)
    seed, split = trainings["init_seed"], FOLDS * trainings["partition"] + trainings["fold"]
    one_seed = (seed == trainings["order_seed"]) & (seed == trainings["augment_seed"])
    keys = pd.DataFrame({"arch": trainings["arch"], "split": split, "seed": seed})[one_seed]
    return pd.Series(trainings.index.isin(_crossed(keys).index), index=trainings.index)


def _crossed(keys: pd.DataFrame) -> pd.DataFrame:
    """The largest block of trainings whose splits share their seeds, on several splits if possible.

    Other trainings share a split or a seed with it by chance, and would unbalance the design.
    """
    keys = keys[keys.duplicated(["arch", "split"], keep=False)]
    commonest = keys["seed"].value_counts().sort_index().rank(method="first", ascending=False)
    keys = keys.assign(rank=keys["seed"].map(commonest)).sort_values("rank")
    # How many of the commonest seeds each architecture has on each split, without a gap.
    unbroken = keys[keys["rank"] == keys.groupby(["arch", "split"]).cumcount() + 1]
    held = unbroken.groupby(["arch", "split"])["rank"].transform("max")
    blocks = (unbroken[(held >= k) & (unbroken["rank"] <= k)] for k in held[held > 1].unique())
    return max(blocks, key=lambda block: (block["split"].nunique() > 1, len(block)), default=keys)


def _replicated(arch: pd.Series) -> set[str]:
    return set(arch[arch.duplicated()].unique().tolist())


def _default_sample(arch: pd.Series, samples: Samples, notes: list[str]) -> tuple[set[str], str]:
    present, replicated = set(arch.unique().tolist()), _replicated(arch)
    members = {name: present & set(archs) for name, archs in samples.items() if name != BASELINES}
    representative = [name for name in _REPRESENTATIVE if members.get(name)]
    for name in representative:
        if not replicated or 10 * len(members[name] & replicated) >= len(members[name]):
            whole = len(members[name]) == len(samples[name])
            return members[name], f"{'' if whole else 'part of '}the sample {name}"
    notes.append(
        f"Too few architectures of the sample {representative[0]} have several trainings here."
        if representative
        else "No exhaustive or uniform sample has trainings here."
    )
    notes[-1] += " The figures hold for the architectures used, not for the whole space."
    fair = [name for name in members if name not in CHOSEN_BY_SCORE and members[name] & replicated]
    if not fair:
        return replicated or present, "all architectures but baselines"
    name = max(fair, key=lambda name: (len(members[name] & replicated), -len(members[name])))
    whole = members[name] <= replicated
    title = f"{'' if whole else 'the replicated part of '}the sample {name}"
    return members[name] & replicated, title
