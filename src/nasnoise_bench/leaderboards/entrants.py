"""Who competes: the searchers that the user names, and the built-in ones."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from nasnoise_bench.errors import InputError
from nasnoise_bench.search.file_searchers import FileSearcher, find_unloaded
from nasnoise_bench.search.options import Options, as_json
from nasnoise_bench.search.searcher import Searcher
from nasnoise_bench.search.searchers import ALGORITHMS
from nasnoise_bench.search.specs import parse_searcher, searcher_label

MAX_SEARCHERS = 50

# Every method once, and TPE under each way of spending trainings on a configuration.
BUILT_IN = (*(name for name in ALGORITHMS if name != "hyperopt"), "tpe:1fold", "tpe:reshuffled")

Spec = str | Callable | tuple[Any, ...]  # The tuple adds a setup, options, or both.
Specs = Mapping[str, Spec] | Iterable[Spec] | Spec


@dataclass(frozen=True)
class Origin:
    """What it takes to repeat a searcher's runs. `file` is None if it is built in or unknown."""

    algorithm: str
    setup: str
    options: Options = field(default_factory=dict, hash=False)
    file: str | None = None

    @property
    def label(self) -> str:
        return searcher_label(self.algorithm, self.setup, self.options)


@dataclass(frozen=True)
class Entrant:
    name: str
    searcher: Searcher
    setup: str | None  # None for the searcher's default
    asked_for: bool = True

    @property
    def built_in(self) -> bool:
        return self.searcher.built_in

    def origin(self, setup: str) -> Origin:
        searcher, function = self.searcher, self.searcher.function
        options, file = searcher.options, None
        if isinstance(function, partial):
            options, function = {**function.keywords, **options}, function.func
        if isinstance(searcher, FileSearcher):
            file = str(searcher.file)
        elif inspect.isfunction(function) and not searcher.built_in:
            file = function.__code__.co_filename
        return Origin(searcher.name, setup, as_json(options), file)


def entrants_of(specs: Specs, built_in: bool | None) -> list[Entrant]:
    """The built-in searchers join if `built_in` is true, or by default if none of them is named."""
    if isinstance(specs, Mapping):
        entrants = [replace(_entrant(spec), name=name) for name, spec in specs.items()]
    else:
        listed = specs if isinstance(specs, Iterable) and not isinstance(specs, str) else [specs]
        entrants = _named_apart(list(listed))
    if not any(entrant.built_in for entrant in entrants) if built_in is None else built_in:
        entrants += _built_in_beside(entrants)
    names = [entrant.name for entrant in entrants]
    if not 0 < len(names) <= MAX_SEARCHERS:
        raise InputError(
            f"A leaderboard takes 1 to {MAX_SEARCHERS} searchers, not {len(names)}. Name each with "
            "--searcher."
        )
    for name in names:
        if not (isinstance(name, str) and name.strip() and name.isprintable()):
            raise InputError(f"{name!r} cannot name a searcher. Give one line of printable text.")
        if names.count(name) > 1:
            raise InputError(
                f"Two searchers are called {name}. Name them with --name or, in Python, in a "
                'dictionary such as {"first": f, "second": g}.'
            )
    return entrants


def _entrant(spec: Spec) -> Entrant:
    what, *more = spec if isinstance(spec, tuple) and spec else (spec,)
    setup, options = None, {}
    if isinstance(what, str):
        parsed = parse_searcher(what)
        what, setup, options = parsed.algorithm, parsed.setup, dict(parsed.options)
    for part in more:
        if isinstance(part, Mapping):
            options |= part
        elif part is not None:
            setup = part
    searcher = find_unloaded(what).with_options(options)
    name = searcher_label(searcher.name, setup and str(setup), as_json(searcher.options))
    return Entrant(name, searcher, setup)


def _named_apart(specs: list[Spec]) -> list[Entrant]:
    """Entrants that would share a name are named by their whole text, which includes the file."""
    entrants = list(map(_entrant, specs))
    names = [entrant.name for entrant in entrants]
    return [
        replace(entrant, name=spec)
        if isinstance(spec, str) and names.count(entrant.name) > 1
        else entrant
        for spec, entrant in zip(specs, entrants, strict=True)
    ]


def _built_in_beside(entrants: list[Entrant]) -> list[Entrant]:
    untuned = [entrant for entrant in entrants if entrant.built_in and not entrant.searcher.options]
    present = {(entrant.searcher.name, entrant.setup) for entrant in untuned}
    taken = [entrant.name for entrant in entrants]
    return [
        replace(entrant, name=entrant.name + " (built in)" * (spec in taken), asked_for=False)
        for spec, entrant in zip(BUILT_IN, map(_entrant, BUILT_IN), strict=True)
        if (entrant.searcher.name, entrant.setup) not in present
    ]
