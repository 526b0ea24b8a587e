"""SMAC3 decides which replicates each architecture gets.

Run: PYTHONHASHSEED=0 python with_smac.py [TABLE]

SMAC3 takes its candidates from a set, so without that variable a seed's run does not repeat.
"""

import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

from smac import AlgorithmConfigurationFacade, Callback, Scenario
from smac.model.random_forest import RandomForest

import nasnoise_bench as nb
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.search.adapters import configuration_space, training_cost


def forest(scenario: Scenario) -> RandomForest:
    """The facade's own model, in a form that is quicker and repeats."""
    return RandomForest(
        scenario.configspace,
        n_trees=10,
        max_depth=20,
        pca_components=4,
        instance_features=scenario.instance_features,
        seed=scenario.seed,
        # No tree reaches this limit. The default makes each tree reserve a million leaves.
        max_leaf_nodes=scenario.n_trials,
        n_jobs=1,  # With threads, the predictions differ from run to run.
    )


def smac(evaluator: Evaluator, seed: int) -> None:
    class StopWhenSpent(Callback):
        def on_tell_end(self, smbo: Any, info: Any, value: Any) -> bool:
            return not evaluator.done

        def on_iteration_end(self, smbo: Any) -> None:
            evaluator.recommend(smbo.intensifier.get_incumbent())

    # Each replicate is an instance. Its index as a feature lets the model learn its shift.
    instances = {str(number): [float(index)] for index, number in enumerate(evaluator.replicates)}
    with tempfile.TemporaryDirectory() as folder:
        scenario = Scenario(
            configuration_space(evaluator, seed),
            instances=list(instances),
            instance_features=instances,
            deterministic=True,
            n_trials=10 * evaluator.budget,  # Repeats are free, so the budget ends the run.
            seed=seed,
            output_directory=Path(folder),
        )
        incumbent: Any = AlgorithmConfigurationFacade(
            scenario,
            training_cost(evaluator),
            model=forest(scenario),
            callbacks=[StopWhenSpent()],
            logging_level=False,
        ).optimize()
        evaluator.recommend(incumbent)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")  # SMAC3's forest warns at every fit.
    [run] = nb.replay(sys.argv[1] if sys.argv[1:] else "hippocampus-core", smac, budget=30, runs=1)
    print(run)
