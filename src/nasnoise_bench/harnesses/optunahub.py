"""A table as an OptunaHub benchmark problem. This needs the `optunahub` extra."""

from collections.abc import Mapping, Sequence
from typing import Any

import optuna
from optunahub.benchmarks import BaseProblem

from nasnoise_bench.harnesses.objective import Objective, Source, checked_objectives
from nasnoise_bench.search.adapters import optuna_space, suggest_config

__all__ = ["Problem"]


class Problem(BaseProblem):
    """An objective for `study.optimize`, with the `search_space` and `directions` of a table.

    Each trial's `user_attrs` get its `arch`, `cost`, `source` and held-out scores.

    Args:
        table: A table's name or folder, or what `load` returns.
        setup: The trainings of one trial: `1fold`, `cv`, `3cv` or `reshuffled`.
        replicate: 0 to 29. Give each run a different one.
        objectives: What to minimise: any of `loss`, `parameters`, `flops` and `cost`.
    """

    def __init__(
        self,
        table: Source = "hippocampus-core",
        setup: str = "1fold",
        replicate: int = 0,
        objectives: Sequence[str] | str = "loss",
    ) -> None:
        self._objectives = checked_objectives(objectives)
        self._objective = Objective(table, setup, replicate)

    @property
    def search_space(self) -> dict[str, optuna.distributions.BaseDistribution]:
        return optuna_space(self._objective.evaluator)

    @property
    def directions(self) -> list[optuna.study.StudyDirection]:
        return [optuna.study.StudyDirection.MINIMIZE] * len(self._objectives)

    def evaluate(self, params: Mapping[str, Any]) -> float | Sequence[float]:
        return self._objective(params).values(self._objectives)

    def __call__(self, trial: optuna.Trial) -> float | Sequence[float]:
        outcome = self._objective(suggest_config(trial, self._objective.evaluator))
        for name, value in {**outcome.notes, "cost": outcome.cost}.items():
            trial.set_user_attr(name, value)
        return outcome.values(self._objectives)
