"""A table as an objective function of CARP-S, and its task files. This needs the `carps` extra."""

import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from carps.objective_functions.objective_function import ObjectiveFunction
from carps.utils import generate_tasks as to_hydra
from carps.utils import task as tasks
from carps.utils.trials import TrialInfo, TrialValue
from ConfigSpace import ConfigurationSpace
from omegaconf import OmegaConf

from nasnoise_bench import writing
from nasnoise_bench.arguments import check_seed
from nasnoise_bench.benchmark import load
from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.evaluator.evaluator import ledger_of
from nasnoise_bench.harnesses.objective import Objective, Source, checked_objectives
from nasnoise_bench.paths import user_path
from nasnoise_bench.replicates import RESHUFFLED, parse_budget, replicate_of_run
from nasnoise_bench.search.adapters import configuration_space

__all__ = ["TableObjectiveFunction", "write_tasks"]

BENCHMARK = "NASNoise"
# The four kinds of task in CARP-S, by whether they have fidelities and two objectives.
_KINDS = {
    (False, False): "blackbox",
    (True, False): "multifidelity",
    (False, True): "multiobjective",
    (True, True): "multifidelityobjective",
}
_HEADER = f"# @package _global_\n# Written by {writing.UNSIGNED}\n"


class TableObjectiveFunction(ObjectiveFunction):
    """What the task files of `write_tasks` run. A trial's budget is its epochs.

    Its `virtual_time` is the cost, and its `additional_info` has `arch`, `source` and the held-out
    scores.

    Args:
        table: A table's name or folder, or what `load` returns.
        setup: The trainings of one trial: `1fold`, `cv`, `3cv` or `reshuffled`.
        seed: The run's seed. It chooses the replicate as a run's number does in `replay`.
        objectives: What to minimise: any of `loss`, `parameters`, `flops` and `cost`.
        loggers: The loggers of CARP-S.
    """

    def __init__(
        self,
        table: Source = "hippocampus-core",
        setup: str = "1fold",
        seed: int = 0,
        objectives: Sequence[str] | str = "loss",
        loggers: list[Any] | None = None,
    ) -> None:
        super().__init__(loggers)
        self._objectives = checked_objectives(objectives)
        self._objective = Objective(table, setup, replicate_of_run(check_seed(seed)))
        self._space = configuration_space(self._objective.evaluator, seed)

    @property
    def configspace(self) -> ConfigurationSpace:
        return self._space

    def _evaluate(self, trial_info: TrialInfo) -> TrialValue:
        start = time.time()
        outcome = self._objective(dict(trial_info.config), trial_info.budget, trial_info.seed)
        end = time.time()
        return TrialValue(
            cost=outcome.values(self._objectives),
            time=end - start,
            virtual_time=outcome.cost,
            starttime=start,
            endtime=end,
            additional_info=dict(outcome.notes),
        )


def write_tasks(
    table: str | Path, folder: str | Path, setup: str = "1fold", budget: int | str = "T"
) -> list[Path]:
    """Write a table's task files, for the `--config-dir` of `python -m carps.run`.

    They are `task/NASNoise/KIND/TABLE_SETUP_BUDGET.yaml`. The kinds are `blackbox`,
    `multiobjective` and, if trainings can stop early, `multifidelity` and `multifidelityobjective`.

    Args:
        table: A table's name or folder.
        folder: Where to write. Other tasks there stay, and only an unedited file is replaced.
        setup: The trainings of one trial: `1fold`, `cv`, `3cv` or `reshuffled`.
        budget: Trainings a run: a number, or a multiple of T = 375 such as "4T".

    Returns:
        The files.
    """
    objective, budget = Objective(load(table), setup, 0), parse_budget(budget)
    evaluator, stored = objective.bench.evaluator(setup, 0, budget), objective.bench.table
    ledger_of(evaluator).check_evaluation_fits()
    # The name also goes into Hydra's command line, and names the folders of its logs.
    name = re.sub(r"[^\w-]", "_", f"{stored.name}_{setup}_{budget}", flags=re.ASCII)
    source = stored.name if stored.shipped else str(stored.folder.absolute())
    if "${" in source:
        raise InputError(f"Hydra would evaluate the ${{ in {source}. Rename that folder.")
    documents = {}
    for (early_stops, two_objectives), kind in _KINDS.items():
        if len(evaluator.checkpoints) > 1 or not early_stops:
            objectives = ("loss", "parameters") if two_objectives else ("loss",)
            task = _task(evaluator, source, early_stops, objectives)
            documents[user_path(folder) / "task" / BENCHMARK / kind / f"{name}.yaml"] = {
                "benchmark_id": BENCHMARK,
                "task_id": "${task.name}",
                "task_type": kind,
                "task": task | {"name": f"{kind}/{name}"},
            }
    for path in documents:
        writing.check_file(path, writing.is_signed)
    for path, document in documents.items():
        with writing.staged_file(path, writing.is_signed) as staged:
            staged.write_bytes(writing.signed((_HEADER + OmegaConf.to_yaml(document)).encode()))
    return list(documents)


def _task(
    evaluator: Evaluator, source: str, early_stops: bool, objectives: tuple[str, ...]
) -> dict[str, Any]:
    """A task in the form that Hydra instantiates. The optimisers' files refer to its keys."""
    space, landscape = configuration_space(evaluator), ledger_of(evaluator).landscape
    fidelities = tasks.FidelitySpace()
    if early_stops:
        first, *_, last = evaluator.checkpoints
        fidelities = tasks.FidelitySpace(True, "epoch", first, last)
    trials = tasks.OptimizationResources(n_trials=evaluator.budget // landscape.evaluation_cost)
    # CARP-S takes several objectives, although its annotation allows only one.
    outputs = tasks.OutputSpace(len(objectives), cast(Any, objectives))
    metadata = tasks.TaskMetadata(
        has_constraints=False,
        domain="NAS",
        objective_function_approximation="surrogate" if landscape.surrogate_hash else "tabular",
        has_virtual_time=True,
        deterministic=landscape.setup != RESHUFFLED,
        **tasks.get_search_space_info(space),
    )
    return {
        "_target_": "carps.utils.task.Task",
        "seed": "${seed}",
        "objective_function": {
            "_target_": f"{__name__}.{TableObjectiveFunction.__name__}",
            "table": source,
            "setup": landscape.setup,
            "seed": "${seed}",
            "objectives": list(objectives),
        },
        "input_space": to_hydra.get_dict_input_space(tasks.InputSpace(space, fidelities)),
        "output_space": to_hydra.get_dict_output_space(outputs),
        "optimization_resources": to_hydra.get_dict_opt_resources(trials),
        "metadata": to_hydra.get_dict_metadata(metadata),
    }
