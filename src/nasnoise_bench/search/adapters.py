"""An evaluator's space and objective in the terms of hyperopt, Optuna, ConfigSpace and SMAC3.

Ordered variables stay ordered: ConfigSpace gets an ordinal, and the others search over positions.
A configuration that imported results lack gets `evaluator.penalty`, or fails in hyperopt.
Repeats are free, so a converged optimiser may never spend its budget: also limit its trials.
"""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from nasnoise_bench.arguments import whole_number
from nasnoise_bench.errors import require_extra
from nasnoise_bench.evaluator import BudgetSpent, Evaluator
from nasnoise_bench.evaluator.evaluator import ledger_of
from nasnoise_bench.space.variables import Config, Domain, Value, Variable

if TYPE_CHECKING:
    import ConfigSpace
    import optuna

__all__ = [
    "configuration_cost",
    "configuration_space",
    "hyperopt_problem",
    "optuna_objective",
    "suggest_config",
    "training_cost",
]


def hyperopt_problem(evaluator: Evaluator) -> dict[str, Any]:
    """The arguments `fn`, `space` and `early_stop_fn` of `hyperopt.fmin`.

    Args:
        evaluator: Answers and counts the evaluations.
    """
    require_extra("hyperopt", "hyperopt")
    from hyperopt import STATUS_FAIL, STATUS_OK, hp, pyll

    def prior(variable: Variable) -> object:
        if not variable.ordered:
            return hp.choice(variable.name, variable.values)
        # The range reaches half a step beyond each end, so that all positions are equally likely.
        position = hp.quniform(variable.name, -0.5, len(variable.values) - 0.5, 1)
        return pyll.scope.getitem(variable.values, pyll.scope.int(position))

    def objective(values: Mapping[str, Value]) -> dict[str, Any]:
        if math.isnan(score := evaluator(values)):
            return {"status": STATUS_FAIL}
        return {"status": STATUS_OK, "loss": _as_cost(evaluator, score)}

    return {
        "fn": objective,
        "space": {variable.name: prior(variable) for variable in _domain(evaluator).variables},
        "early_stop_fn": lambda _: (evaluator.done, []),
    }


def optuna_objective(evaluator: Evaluator) -> Callable[["optuna.Trial"], float]:
    """An objective that returns the score, for `study.optimize` or for ask and tell.

    It stops `optimize` when the budget is spent, and prunes the trials that other threads had
    begun. With ask and tell, stop once the evaluator is `done`.

    Args:
        evaluator: Answers and counts the evaluations.
    """

    def objective(trial: "optuna.Trial") -> float:
        try:
            score = evaluator(suggest_config(trial, evaluator))
        except BudgetSpent:
            import optuna

            if _stop(trial.study):
                raise optuna.TrialPruned("The budget is spent.") from None
            raise
        if evaluator.done:
            _stop(trial.study)
        return _finite(evaluator, score)

    return objective


def suggest_config(trial: "optuna.Trial", evaluator: Evaluator) -> Config:
    """Let an Optuna trial choose a value for each variable.

    Optuna has no ordered choice, so an ordered variable's parameter is `NAME_index`, the position
    of its value. Evaluators and queries take a trial's `params` in that form too.

    Args:
        trial: Suggests the parameters.
        evaluator: Gives the variables.
    """
    domain, params = _domain(evaluator), dict[str, Any]()
    for name, values in evaluator.variables.items():
        if position := domain.position_names.get(name):
            params[position] = trial.suggest_int(position, 0, len(values) - 1)
        else:
            params[name] = trial.suggest_categorical(name, values)
    return domain.config_at(domain.point_of(params))


def optuna_space(evaluator: Evaluator) -> dict[str, "optuna.distributions.BaseDistribution"]:
    """The parameters that `suggest_config` suggests."""
    from optuna.distributions import CategoricalDistribution, IntDistribution

    positions = _domain(evaluator).position_names
    return {
        positions.get(name, name): IntDistribution(0, len(values) - 1)
        if name in positions
        else CategoricalDistribution(values)
        for name, values in evaluator.variables.items()
    }


def _stop(study: "optuna.Study") -> bool:
    """Stop the study, and return whether that worked. Optuna allows it only within `optimize`."""
    try:
        study.stop()
    except RuntimeError:
        return False
    return True


def configuration_space(evaluator: Evaluator, seed: int = 0) -> "ConfigSpace.ConfigurationSpace":
    """The variables as a ConfigSpace space.

    Args:
        evaluator: Gives the variables.
        seed: Fixes what the space samples.
    """
    require_extra("configspace", "ConfigSpace")
    from ConfigSpace import Categorical, ConfigurationSpace

    space = ConfigurationSpace(seed=whole_number(seed, "seed"))
    space.add(
        [Categorical(v.name, v.values, ordered=v.ordered) for v in _domain(evaluator).variables]
    )
    return space


def configuration_cost(evaluator: Evaluator) -> Callable[..., float]:
    """A function from a configuration to the cost of a whole evaluation, to minimise.

    The `seed` that optimisers pass it has no effect. If they re-evaluate, use `training_cost`.

    Args:
        evaluator: Answers and counts the evaluations.
    """

    def cost(configuration: Mapping[str, Any], seed: int = 0) -> float:
        return _as_cost(evaluator, evaluator(configuration))

    return cost


def training_cost(evaluator: Evaluator) -> Callable[..., float]:
    """A target function for SMAC3: the cost of one training, to minimise.

    Its `instance` is a replicate's number, as text. Without instances, each new `seed` stands for
    the next of `evaluator.replicates`, so limit the seeds to their number.

    Args:
        evaluator: Answers and counts the trainings.
    """
    replicates: dict[int, int] = {}

    def cost(configuration: Mapping[str, Any], seed: int = 0, instance: str | None = None) -> float:
        if instance is None and seed not in replicates:
            replicates[seed] = evaluator.replicates[len(replicates) % len(evaluator.replicates)]
        replicate = replicates[seed] if instance is None else int(instance)
        return _as_cost(evaluator, evaluator.train(configuration, replicate).score)

    return cost


def _domain(evaluator: Evaluator) -> Domain:
    return ledger_of(evaluator).landscape.domain


def _finite(evaluator: Evaluator, score: float) -> float:
    """Replace NaN by the penalty. SMAC3 cannot model infinity; after NaN, Optuna asks again."""
    return evaluator.penalty if math.isnan(score) else score


def _as_cost(evaluator: Evaluator, score: float) -> float:
    return _finite(evaluator, score) * (1 if evaluator.minimize else -1)
