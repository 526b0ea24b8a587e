"""A network with its hyperparameters, and the one name that it goes by.

The name is the network's, and then each hyperparameter in alphabetical order, as in
"dV-uR+learning_rate=0.4+momentum=0.9". No other module takes such a name apart.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from nasnoise_bench.errors import InputError
from nasnoise_bench.space.genotype import canonical
from nasnoise_bench.space.variables import Number, read_number

# A plus that is followed by a digit belongs to an exponent, as in 1e+30.
_SEPARATOR = re.compile(r"\+(?![0-9])")
VARIABLE_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")


@dataclass(frozen=True)
class Configuration:
    """`network` is a canonical name or a baseline's, and `hyperparameters` are sorted by name."""

    network: str
    hyperparameters: tuple[tuple[str, Number], ...] = ()

    @classmethod
    def of(cls, network: str, values: Mapping[str, Number]) -> Self:
        return cls(network, tuple(sorted(values.items())))

    @property
    def name(self) -> str:
        return self.network + "".join(name_part(*pair) for pair in self.hyperparameters)

    @property
    def values(self) -> dict[str, Number]:
        return dict(self.hyperparameters)

    def without(self, names: Collection[str]) -> "Configuration":
        kept = tuple(pair for pair in self.hyperparameters if pair[0] not in names)
        return Configuration(self.network, kept)


def name_part(hyperparameter: str, value: Number) -> str:
    """What one hyperparameter adds to a configuration's name."""
    return f"+{hyperparameter}={value}"


def read_configuration(given: str | Sequence[int]) -> Configuration:
    """Read a genotype, or a name as users type it: in any letter case, order and spelling."""
    if not isinstance(given, str):
        return Configuration(canonical(given))
    typed = _split(given.strip())
    return Configuration(canonical(typed.network), typed.hyperparameters)


def stored_configuration(arch: str) -> Configuration:
    """Read the name in a job or a row. It may name a baseline, so the network is not checked."""
    network = network_of(arch)
    return Configuration(network, _stored_hyperparameters(arch[len(network) :]))


@lru_cache(maxsize=2**14)
def _stored_hyperparameters(ending: str) -> tuple[tuple[str, Number], ...]:
    """This is cached because many configurations' names end in the same hyperparameters."""
    return _split(ending).hyperparameters


def network_of(arch: str) -> str:
    """Equals `stored_configuration(arch).network`, but is quick enough to call on every query."""
    return arch.partition("+")[0]


def _split(text: str) -> Configuration:
    network, *parts = _SEPARATOR.split(text)
    values: dict[str, Number] = {}
    for part in parts:
        name, _, value = (word.strip() for word in part.lower().partition("="))
        try:
            if name in values or not VARIABLE_NAME.fullmatch(name):
                raise ValueError
            values[name] = read_number(value)
        except ValueError:
            raise InputError(
                f"{text[:200]!r} is not a configuration: {part[:60]!r} does not set a further "
                "hyperparameter to a number. After the network, write each hyperparameter once, "
                "as in dV-uR+learning_rate=0.4+momentum=0.9."
            ) from None
    return Configuration.of(network, values)
