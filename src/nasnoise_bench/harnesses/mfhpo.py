"""A table as the objective function of mfhpo-simulator, which simulates parallel workers."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from nasnoise_bench.errors import InputError
from nasnoise_bench.harnesses.objective import Objective, Source
from nasnoise_bench.search.adapters import configuration_space

if TYPE_CHECKING:
    import ConfigSpace

__all__ = ["TableFunction"]

FIDELITY = "epoch"


class TableFunction:
    """The `obj_func` of `benchmark_simulator.ObjectiveFuncWrapper`. Its one fidelity is `epoch`.

    A call gives `loss`, `runtime`, `parameters`, `flops`, `arch`, `source` and the held-out scores.

    Args:
        table: A table's name or folder, or what `load` returns.
        setup: The trainings of one call: `1fold`, `cv`, `3cv` or `reshuffled`.
        replicate: 0 to 29. Give each run a different one.

    Attributes:
        checkpoints: The epochs at which a training can stop. The last ends a whole training.
    """

    def __init__(
        self, table: Source = "hippocampus-core", setup: str = "1fold", replicate: int = 0
    ) -> None:
        self._objective = Objective(table, setup, replicate)
        self.checkpoints = self._objective.evaluator.checkpoints

    def configuration_space(self, seed: int = 0) -> "ConfigSpace.ConfigurationSpace":
        """The table's variables. This needs the `configspace` extra.

        Args:
            seed: Fixes what the space samples.
        """
        return configuration_space(self._objective.evaluator, seed)

    def __call__(
        self,
        eval_config: Mapping[str, Any],
        fidels: Mapping[str, float] | None = None,
        seed: int | None = None,
        **data_to_scatter: Any,
    ) -> dict[str, Any]:
        fidels = fidels or {}
        if fidels.keys() - {FIDELITY}:
            raise InputError(
                f"A table has no fidelities {str(list(fidels))[:120]}. Give the simulator "
                f'fidel_keys=["{FIDELITY}"].'
            )
        outcome = self._objective(eval_config, fidels.get(FIDELITY), seed)
        # The runtime counts from the first epoch. The simulator subtracts what was trained before.
        sizes = {"parameters": outcome.parameters, "flops": outcome.flops}
        return {"loss": outcome.loss, "runtime": outcome.cost, **sizes, **outcome.notes}
