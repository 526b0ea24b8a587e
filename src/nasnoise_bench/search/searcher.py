"""A searcher as `replay` runs it, whether it is compiled, built in or a user's function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from nasnoise_bench import _search
from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.evaluator.evaluator import ledger_of
from nasnoise_bench.evaluator.ledger import Poll
from nasnoise_bench.search.options import Options, Range, fitting_signature, within_ranges
from nasnoise_bench.search.returned import answer_in

SearchFunction = Callable[..., object]  # It takes an evaluator, a seed and any options.


@dataclass(frozen=True)
class Searcher:
    name: str
    search: Callable[..., None]  # It takes an evaluator, a generator, a poll and any options.
    single_trainings: bool = False  # It chooses its own replicates, by default among half of all.
    reads_budget: bool = False  # It plans by its budget, so each budget needs a run of its own.
    threads: bool = False  # It runs without the GIL.
    function: SearchFunction | None = None
    built_in: bool = True
    designed_on: tuple[str, ...] = ()  # Results on these tables guided its design.
    repeatable: bool = True  # Its name, options and seed fix its path, in every version.
    options: Options = field(default_factory=dict)
    ranges: Mapping[str, Range] = field(default_factory=dict)

    def with_options(self, options: Options | None) -> Self:
        if options is not None and not isinstance(options, Mapping):
            raise InputError(
                f"options={repr(options)[:60]} is not a dictionary. Give one, as in "
                'options={"population": 50}.'
            )
        if not options:
            return self
        if self.function and not self.built_in:
            checked = fitting_signature(options, self.function, self.name)
        else:
            checked = within_ranges(options, self.ranges, self.name)
        return replace(self, options={**self.options, **checked})

    def taking(self, **ranges: Range) -> Self:
        """Declare a built-in searcher's options. Their defaults are in the searcher's own code."""
        return replace(self, ranges=ranges)


def compiled(
    name: str, *, single_trainings: bool = False, designed_on: tuple[str, ...] = ()
) -> Searcher:
    """The searcher of that name in cpp/search/searchers.cpp."""
    search = partial(_run_compiled, name, single_trainings)
    return Searcher(name, search, single_trainings, threads=True, designed_on=designed_on)


def of_function(
    function: SearchFunction,
    name: str,
    *,
    single_trainings: bool = False,
    reads_budget: bool = False,
) -> Searcher:
    """The searcher that calls a `function(evaluator, seed)`."""
    search = partial(_run_function, function)
    return Searcher(name, search, single_trainings, reads_budget, function=function)


def _run_compiled(
    name: str,
    single_trainings: bool,
    evaluator: Evaluator,
    generator: _search.Generator,
    poll: Poll,
    /,
    **options: float,
) -> None:
    if single_trainings and evaluator.spent:
        raise InputError(f"{name} cannot go on from other evaluations. Give it a new evaluator.")
    ledger_of(evaluator).run_compiled(name, generator, poll, **options)


def _run_function(
    function: SearchFunction,
    evaluator: Evaluator,
    generator: _search.Generator,
    poll: Poll,
    /,
    **options: Any,
) -> None:
    returned = None
    with ledger_of(evaluator).watching(poll):
        seed = generator.next() >> 33  # Every library takes 31 bits as a seed.
        returned = function(evaluator, seed, **options)
    if returned is not None and (answer := answer_in(returned, evaluator)) is not None:
        evaluator.recommend(answer)
