"""Optuna's TPE and Gaussian-process samplers as searchers, each with its default settings.

Run: nasnoise search TABLE --algorithm optuna_samplers.py:tpe --setup cv --budget 100

A trial is the mean over the setup's trainings. The Gaussian process needs PyTorch.
"""

import optuna
from optuna.samplers import BaseSampler, GPSampler, RandomSampler, TPESampler

from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.search.adapters import optuna_objective

# Repeats are free, so a sampler that has settled on one configuration would never spend its budget.
# After this many repeats in a row, it is given a random configuration.
PATIENCE = 20


def tpe(evaluator: Evaluator, seed: int) -> None:
    search(evaluator, seed, TPESampler(seed=seed))


def gp(evaluator: Evaluator, seed: int) -> None:
    search(evaluator, seed, GPSampler(seed=seed))


def search(evaluator: Evaluator, seed: int, sampler: BaseSampler) -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="minimize" if evaluator.minimize else "maximize")
    objective, at_random, repeats = optuna_objective(evaluator), RandomSampler(seed + 1), 0
    while not evaluator.done:
        study.sampler = sampler if repeats < PATIENCE else at_random
        trial, spent = study.ask(), evaluator.spent
        study.tell(trial, objective(trial))
        repeats = repeats + 1 if evaluator.spent == spent else 0
