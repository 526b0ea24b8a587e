"""What a query gives, and what a searcher gets for one training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from nasnoise_bench.space.variables import Config

# In the order of the C++ enumeration.
SOURCES = ("table", "surrogate", "train", "function")
SIMULATED = SOURCES.index("surrogate")

Curve = tuple[float | None, ...]


class Description(NamedTuple):
    """What all trainings of one configuration share. `cost` is that of a whole training."""

    arch: str
    config: Config | None
    network: str | None = None
    parameters: int | None = None
    flops: int | None = None
    cost: float | None = None


class _DescribedOnDemand:
    """Describing a configuration takes many times as long as looking up its score, and most
    callers want only the score. So those fields stay unset, which sends Python here for them."""

    __slots__ = ("_describe",)

    if not TYPE_CHECKING:  # It would make every misspelt attribute pass the type check.

        def __getattr__(self, name: str) -> Any:
            if name not in Description._fields[1:]:
                raise AttributeError(f"'Answer' object has no attribute {name!r}")
            value = getattr(self._describe(self.arch), name)
            return value * len(self.values) if name == "cost" and value else value


@dataclass(frozen=True, slots=True)
class Answer(_DescribedOnDemand):
    """The result of a query.

    Attributes:
        arch: The name of the whole configuration.
        score: The mean of `values`.
        values: The score of each training of the setup.
        sources: Where each of those came from: `table`, `surrogate` or `train`.
        parameters: The number of the network's weights. None for imported results.
        flops: Its operations to predict one slice. None for imported results.
        config: The value of each variable, by name. None for a baseline.
        network: The cells alone, without hyperparameters. None for imported results.
        cost: The seconds that these trainings take on one reference core, whichever machine made
            them. None for a baseline and for imported results.
    """

    arch: str
    score: float
    values: tuple[float, ...]
    sources: tuple[str, ...]
    parameters: int | None = None
    flops: int | None = None
    config: Config | None = None
    network: str | None = None
    cost: float | None = None


class _Draft(_DescribedOnDemand):
    """An answer that is not frozen yet."""

    __slots__ = Answer.__slots__


def answer_of(
    arch: str,
    score: float,
    values: tuple[float, ...],
    sources: tuple[str, ...],
    describe: Callable[[str], Description],
) -> Answer:
    """Bypasses the frozen dataclass's constructor, which would take most of a query's time."""
    draft: Any = _Draft()
    draft.arch, draft.score, draft.values = arch, score, values
    draft.sources, draft._describe = sources, describe
    draft.__class__ = Answer
    return draft


# Making a frozen dataclass would take as long as all the rest of `train`.
class Training(NamedTuple):
    """One configuration on one replicate, as `Evaluator.train` returns it.

    What its source does not know is None, or for `curve` empty.

    Attributes:
        arch: The name of the whole configuration.
        replicate: The replicate's number.
        epochs: How long it was trained.
        score: Its validation score by then. NaN for a configuration that the evaluator skips.
        curve: The scores at the checkpoints so far. These are taken without averaging the
            weights, so the last differs a little from a finished training's `score`.
        seconds: The time that these epochs took, on the machine that made the row.
        parameters: The number of the network's weights.
        flops: Its operations to predict one slice.
        source: `table`, `surrogate`, `train` or `function`.
        config: The value of each variable, by name.
        network: The cells alone, without hyperparameters.
        cost: The seconds that these epochs take on one reference core.
    """

    arch: str
    replicate: int
    epochs: int | None
    score: float
    curve: Curve
    seconds: float | None
    parameters: int | None
    flops: int | None
    source: str | None
    config: Config | None = None
    network: str | None = None
    cost: float | None = None
