"""Syne Tune's ASHA and BOHB as searchers with one worker, each with its default settings.

Run: nasnoise search TABLE --algorithm syne_tune_schedulers.py:asha --setup cv --budget 100

A trial is the mean over the setup's trainings, which all stop at the same checkpoint.
"""

import logging
import math
from datetime import datetime
from itertools import count
from statistics import fmean

import numpy as np
from syne_tune.backend.trial_status import Trial
from syne_tune.config_space import choice, finrange
from syne_tune.optimizer.baselines import ASHA, BOHB
from syne_tune.optimizer.scheduler import SchedulerDecision

from nasnoise_bench.evaluator import Evaluator


def asha(evaluator: Evaluator, seed: int) -> None:
    search(evaluator, seed, ASHA)


def bohb(evaluator: Evaluator, seed: int) -> None:
    search(evaluator, seed, BOHB)


def search(evaluator: Evaluator, seed: int, method: type[ASHA | BOHB]) -> None:
    np.random.seed(seed)  # Syne Tune draws its random configurations from NumPy's global generator.
    logging.getLogger("syne_tune").setLevel(logging.ERROR)  # Its own defaults make it warn.
    checkpoints, sign = evaluator.checkpoints, 1 if evaluator.minimize else -1
    # It sets each variable's index. BOHB would ignore the order of an `ordinal`, but not a range's.
    sizes = zip(evaluator.variables, evaluator.cardinalities, evaluator.ordered, strict=True)
    space = {
        name: finrange(0, size - 1, size) if ordered and size > 1 else choice(list(range(size)))
        for name, size, ordered in sizes
    }
    scheduler = method(
        space,
        metric="loss",
        time_attr="epochs",
        grace_period=checkpoints[0],
        max_t=checkpoints[-1],
        random_seed=seed,
    )
    least = math.inf
    for number in count():
        if evaluator.done:
            return
        trial = Trial(number, scheduler.suggest().config, datetime.now())
        scheduler.on_trial_add(trial)
        point = [round(trial.config[name]) for name in space]
        for epochs in checkpoints:
            scores = (evaluator.train(point, each, epochs).score for each in evaluator.replicates)
            loss = sign * fmean(scores)
            decision = scheduler.on_trial_result(trial, {"loss": loss, "epochs": epochs})
            if decision != SchedulerDecision.CONTINUE:
                break
        scheduler.on_trial_remove(trial)
        if epochs == checkpoints[-1] and loss < least:
            least = loss
            evaluator.recommend(point)
