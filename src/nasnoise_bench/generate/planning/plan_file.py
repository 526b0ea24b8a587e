"""Plans as TOML files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Required

from pydantic import with_config
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from nasnoise_bench.data.reading.dataset import DISTINCT
from nasnoise_bench.errors import InputError
from nasnoise_bench.generate.planning import plan
from nasnoise_bench.generate.planning.choices import Choices
from nasnoise_bench.generate.planning.plan import Part, Plan
from nasnoise_bench.paths import user_path
from nasnoise_bench.replicates import FOLDS, Replicate
from nasnoise_bench.settings_files import EXACT, must_be, read_section, whole
from nasnoise_bench.space import Space, get_space
from nasnoise_bench.store import RowDetail
from nasnoise_bench.store.locations import shipped_folder
from nasnoise_bench.store.rows import MAX_INDEX
from nasnoise_bench.store.table import BASELINES, check_sample_name, check_sample_of_configurations
from nasnoise_bench.training.baselines import built_in
from nasnoise_bench.training.toml_text import parse_toml

PLAN_FORMAT = 2
MAX_PLAN_BYTES = 8 * 2**20

_Text = Annotated[str | None, must_be("text in quotes")]
_Whole = Annotated[int | None, must_be("a whole number")]
_Names = Annotated[str | list | None, must_be("text in quotes or a list")]
_Numbers = Annotated[str | int | list | None, must_be("text in quotes, a whole number or a list")]


@with_config(EXACT)
@dataclass(frozen=True)
class _PlanKeys:
    space: Annotated[str, must_be("text in quotes")]
    part: Annotated[list[dict], must_be("written as [[part]] sections", min_length=1)]
    format: _Whole = None
    profile: _Text = None
    dataset: Any = field(default_factory=dict)
    grid: Annotated[
        dict[str, list[float]] | None, must_be("a section that gives each key a list of numbers")
    ] = None
    rows: Any = None


@with_config(EXACT)
@dataclass(frozen=True)
class _RowKeys:
    case_counts: Annotated[bool, must_be("true or false")] = True
    curve_decimals: Annotated[int | None, whole(1, 15)] = None


@with_config(EXACT)
@dataclass(frozen=True)
class _DatasetKeys:
    name: _Text = None
    cases: _Whole = None
    test_cases: _Whole = None
    subjects: _Text = None
    labels: _Text = None


# This is a TypedDict because "from" cannot name a field, and because absent keys matter.
_PartKeys = TypedDict(
    "_PartKeys",
    {
        "name": Required[_Text],
        "sample": _Text,
        "archs": _Names,
        "baselines": Annotated[list, must_be("a list")],
        "from": _Text,
        "count": _Whole,
        "draw_seed": _Whole,
        "partitions": _Numbers,
        "folds": _Numbers,
        "seeds": _Numbers,
        "spread": Annotated[bool, must_be("true or false")],
        "vary": _Names,
        "values": _Whole,
    },
    total=False,
)
with_config(EXACT)(_PartKeys)


def read_plan(source: str | Path) -> tuple[Choices, Plan]:
    """Read a TOML file, or the plan of a shipped table by its name."""
    shipped = {path.stem: path for path in (shipped_folder() / "plans").glob("*.toml")}
    path = shipped.get(str(source), user_path(source))
    if not path.is_file():
        raise InputError(
            f"There is no plan {source}. Give a TOML file, or one of: {', '.join(sorted(shipped))}."
        )
    if path.stat().st_size > MAX_PLAN_BYTES:
        raise InputError(f"{path} is over {MAX_PLAN_BYTES:,} bytes. Give a plan's TOML file.")
    content = parse_toml(path.read_bytes(), path)
    try:
        return _parse(content, path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(content: dict[str, Any], folder: Path) -> tuple[Choices, Plan]:
    if type(content.get("format")) is int and content["format"] > PLAN_FORMAT:
        raise InputError(f"It has format {content['format']}. Upgrade NASNoise-Bench to read it.")
    keys = read_section(_PlanKeys, content, "the plan")
    dataset = read_section(_DatasetKeys, keys.dataset, "[dataset]")
    rows = None if keys.rows is None else read_section(_RowKeys, keys.rows, "[rows]")
    subjects: str | Path | None = dataset.subjects
    if subjects is not None:
        subjects = Path(DISTINCT) if subjects == DISTINCT else folder / user_path(subjects)
    profile: str | Path | None = keys.profile
    if keys.profile and keys.profile.lower().endswith(".toml"):
        profile = folder / user_path(keys.profile)
    choices = Choices(
        space=keys.space,
        profile=profile,
        cases=dataset.cases,
        test_cases=dataset.test_cases,
        subjects=subjects,
        labels=dataset.labels,
        dataset=dataset.name,
        grid=keys.grid,
        rows=None if rows is None else RowDetail(**vars(rows)),
    )
    space = get_space(keys.space).with_grid(keys.grid or {})
    parts: dict[str, Part] = {}
    trainings = 0
    for number, entry in enumerate(keys.part, start=1):
        try:
            part = _part(entry, space, parts)
        except InputError as error:
            raise InputError(f"part {number}: {error}") from None
        parts[part.name] = part
        trainings += max(part.size, len(part.replicates))
        plan.check_size(trainings)
    return choices, Plan(tuple(parts.values()))


def _part(entry: Any, space: Space, earlier: Mapping[str, Part]) -> Part:
    read_section(_PartKeys, entry, "[[part]]")
    name, sample = entry["name"], entry.get("sample", entry["name"])
    if name in earlier:
        raise InputError(f"An earlier part is named {name!r} too. Rename one.")
    if "baselines" in entry:
        check_sample_name(name)
        return _baseline_part(entry)
    check_sample_of_configurations(sample)
    if not space.enumerable and not entry.get("spread"):  # Check before the slow draw.
        plan.check_size(entry.get("count", 0) * len(_replicates(entry)))
    archs = _archs(entry, space, earlier)
    if not 0 < entry.get("count", len(archs)) <= len(archs):
        raise InputError(f"It has {len(archs)} configurations to choose from. Mend archs or count.")
    archs = archs[: entry.get("count")]
    return Part(name, sample, archs, _replicates(entry), entry.get("spread", False))


def _baseline_part(entry: dict[str, Any]) -> Part:
    """Only built-in baselines are allowed, so that reading a plan never runs its author's code."""
    if extra := [k for k in ("archs", "from", "sample", "count", "draw_seed") if k in entry]:
        raise InputError(f"A part with baselines takes no {extra[0]}. Remove it.")
    baselines = tuple(dict.fromkeys(map(built_in, entry["baselines"])))
    if not baselines:
        raise InputError("Its list of baselines is empty. Name at least one.")
    names, spread = tuple(baseline.name for baseline in baselines), entry.get("spread", False)
    return Part(entry["name"], BASELINES, names, _replicates(entry), spread, baselines)


def _archs(entry: dict[str, Any], space: Space, earlier: Mapping[str, Part]) -> tuple[str, ...]:
    if ("archs" in entry) == ("from" in entry):
        raise InputError("Give either archs or from, or baselines.")
    if entry.get("archs") in plan.DRAWS:
        return plan.draw(space, entry["archs"], entry.get("count"), entry.get("draw_seed", 0))
    if "draw_seed" in entry:
        raise InputError("It draws nothing. Remove draw_seed.")
    if "from" in entry:
        if entry["from"] not in earlier:
            raise InputError(f"No earlier part is named {entry['from']!r}. Mend from.")
        if earlier[entry["from"]].baselines:
            raise InputError("It takes from a part of baselines. List them under baselines.")
        return earlier[entry["from"]].archs
    if isinstance(entry["archs"], str):
        raise InputError(f"archs must be a list, or one of: {', '.join(plan.DRAWS)}.")
    return plan.crossed(space, entry["archs"])


def _replicates(entry: dict[str, Any]) -> tuple[Replicate, ...]:
    limits = {"partitions": MAX_INDEX, "folds": FOLDS - 1, "seeds": MAX_INDEX}
    axes = {
        key: plan.parse_numbers(",".join(map(str, _listed(entry[key]))), key, highest)
        for key, highest in limits.items()
        if key in entry
    }
    if "vary" not in entry and "values" not in entry:
        return plan.grid(**axes)
    sources, values = _listed(entry.get("vary", [])), entry.get("values", 0)
    known = 0 < len(sources) <= len(plan.SOURCES) and all(s in plan.SOURCES for s in sources)
    if axes or not known or not 0 < values <= plan.MAX_NUMBERS:
        raise InputError(
            f"Give vary (any of {', '.join(plan.SOURCES)}) together with values (1 to "
            f"{plan.MAX_NUMBERS:,}), and without partitions, folds or seeds."
        )
    return tuple(dict.fromkeys(r for source in sources for r in plan.varying(source, values)))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
