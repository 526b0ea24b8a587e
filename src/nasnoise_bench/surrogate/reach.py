"""The kinds of configuration that a surrogate has learnt from. It answers for no others."""

from collections.abc import Sequence
from dataclasses import dataclass

from nasnoise_bench import _search
from nasnoise_bench.space import Space

_NETWORK_TRAITS = ("number of cells", "deepest level", "last level")


@dataclass(frozen=True)
class Reach:
    """The lowest and highest value of each trait. A hyperparameter's trait is its value's index."""

    space: Space
    ranges: tuple[tuple[int, int], ...]

    def __post_init__(self) -> None:
        if len(self.ranges) != len(_NETWORK_TRAITS) + len(self.space.hyperparameters):
            raise ValueError("its ranges do not fit the table's space")

    @classmethod
    def of(cls, space: Space, archs: Sequence[str]) -> "Reach":
        traits = _search.traits(archs, space.name_parts())
        return cls(space, tuple(zip(traits.min(0).tolist(), traits.max(0).tolist(), strict=True)))

    def beyond(self, arch: str) -> str | None:
        """Say which trait of `arch` lies outside the ranges. Returns None if all lie inside."""
        parts = self.space.name_parts()
        hyperparameters = [self.space.variables[place] for place, _ in parts]
        names = [*_NETWORK_TRAITS, *(variable.name for variable in hyperparameters)]
        values = [*(None for _ in _NETWORK_TRAITS), *(v.values for v in hyperparameters)]
        traits = _search.traits([arch], parts)[0].tolist()
        for name, own, trait, (low, high) in zip(names, values, traits, self.ranges, strict=True):
            if not low <= trait <= high:
                its, least, most = (own[i] if own else i for i in (trait, low, high))
                learnt = f"{least} to {most}" if low < high else least
                return f"its {name} is {its}, and the surrogate learnt only from {learnt}"
        return None
