"""An evaluator's space and objective in the terms of hyperopt, Optuna and ConfigSpace.

Repeats are free, so a converged optimiser may never spend its budget: also limit its trials.
"""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from nasnoise_bench.errors import require_extra
from nasnoise_bench.evaluator import Evaluator

if TYPE_CHECKING:
    import ConfigSpace
    import optuna

__all__ = ["configuration_cost", "configuration_space", "hyperopt_problem", "optuna_objective"]


def hyperopt_problem(evaluator: Evaluator) -> dict[str, Any]:
    """The arguments `fn`, `space` and `early_stop_fn` of `hyperopt.fmin`."""
    require_extra("hyperopt", "hyperopt")
    from hyperopt import STATUS_FAIL, STATUS_OK, hp

    cost = configuration_cost(evaluator)

    def objective(values: Mapping[str, str]) -> dict[str, Any]:
        loss = cost(values)
        return {"status": STATUS_OK, "loss": loss} if loss < math.inf else {"status": STATUS_FAIL}

    return {
        "fn": objective,
        "space": {name: hp.choice(name, values) for name, values in evaluator.variables.items()},
        "early_stop_fn": lambda _: (evaluator.done, []),
    }


def optuna_objective(evaluator: Evaluator) -> Callable[["optuna.Trial"], float]:
    """For `study.optimize`, which it stops when the budget is spent. It returns the score."""

    def objective(trial: "optuna.Trial") -> float:
        variables = evaluator.variables.items()
        score = evaluator({name: trial.suggest_categorical(name, v) for name, v in variables})
        if evaluator.done:
            trial.study.stop()
        return score

    return objective


def configuration_space(evaluator: Evaluator, seed: int = 0) -> "ConfigSpace.ConfigurationSpace":
    require_extra("configspace", "ConfigSpace")
    from ConfigSpace import Categorical, ConfigurationSpace

    space = ConfigurationSpace(seed=seed)
    space.add([Categorical(name, values) for name, values in evaluator.variables.items()])
    return space


def configuration_cost(evaluator: Evaluator) -> Callable[..., float]:
    """A cost to minimise, as optimisers built on ConfigSpace expect. Their `seed` has no effect."""
    sign = 1 if evaluator.minimize else -1

    def cost(configuration: Mapping[str, Any], seed: int = 0) -> float:
        score = evaluator(configuration)
        return math.inf if math.isnan(score) else sign * score

    return cost
