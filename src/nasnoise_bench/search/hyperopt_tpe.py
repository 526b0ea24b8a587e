"""TPE by the hyperopt package, under the rules that all our searchers follow."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from nasnoise_bench import _search
from nasnoise_bench.errors import require_extra
from nasnoise_bench.evaluator import BudgetSpent, Evaluator
from nasnoise_bench.evaluator.evaluator import ledger_of


def hyperopt_tpe(
    evaluator: Evaluator,
    generator: _search.Generator,
    poll: Callable[[], None],
    random_starts: int = 20,
    candidates: int = 24,
    gamma: float = 0.25,
) -> None:
    """It uses ask and tell, since `fmin` cannot take a forced trial and logs every exception."""
    require_extra("hyperopt", "hyperopt")
    import hyperopt

    ledger = ledger_of(evaluator)
    native, space = ledger.native, ledger.landscape.space
    sizes = {f"x{i}": size for i, size in enumerate(evaluator.cardinalities)}
    prior = [hyperopt.hp.choice(label, range(size)) for label, size in sizes.items()]
    domain, trials = hyperopt.Domain(None, prior), hyperopt.Trials()
    tpe = partial(
        hyperopt.tpe.suggest, n_startup_jobs=random_starts, n_EI_candidates=candidates, gamma=gamma
    )
    with suppress(BudgetSpent), ledger.lock:
        while True:
            poll()
            genotype = native.begin_round(generator)
            if genotype is None and len(trials) < random_starts:
                genotype = space.sample(generator)  # hyperopt may draw what imported results lack.
            suggest = tpe if genotype is None else hyperopt.rand.suggest
            [trial] = suggest(trials.new_trial_ids(1), domain, trials, generator.next() >> 32)
            if genotype is None:
                genotype = [int(trial["misc"]["vals"][label][0]) for label in sizes]
            trial["misc"]["vals"] = {k: [v] for k, v in zip(sizes, genotype, strict=True)}
            trial["result"] = {"status": hyperopt.STATUS_OK, "loss": -native.fitness(genotype)}
            trial["state"] = hyperopt.JOB_STATE_DONE
            trials.insert_trial_doc(trial)
            trials.refresh()
