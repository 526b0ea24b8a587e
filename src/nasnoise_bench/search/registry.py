"""The built-in searchers."""

from nasnoise_bench.search.hyperopt_tpe import hyperopt_tpe
from nasnoise_bench.search.options import Range
from nasnoise_bench.search.python_searchers import (
    aggressive_cv,
    evolution,
    forgiving_cv,
    halving,
    hyperband,
    recheck,
    reshuffled_cv,
)
from nasnoise_bench.search.searcher import Searcher, compiled, of_function

_COUNT, _SHARE, _DEVIATIONS = Range(int, 1, 10_000), Range(float, 0, 1), Range(float, 0, 10)
_REPEATS = Range(int, 1, 3)  # A run sees three partitions at most.
_OF_TPE = {"random_starts": _COUNT, "candidates": _COUNT, "gamma": Range(float, 0.01, 1)}
_DESIGN_OF_BAYES = "hippocampus-core", "hippocampus-joint", "acdc-full"

BUILT_IN = (
    compiled("random"),
    compiled("ls"),
    compiled("gomea"),
    # It chooses its kernel on three folds of the random starts.
    compiled("sagomea").taking(random_starts=Range(int, 3, 1000), relaxation=_SHARE),
    compiled("tpe").taking(**_OF_TPE),
    Searcher("hyperopt", hyperopt_tpe, repeatable=False).taking(**_OF_TPE),
    compiled("race", single_trainings=True, designed_on=("acdc-full",)).taking(
        random_starts=_COUNT, parents=_COUNT, offspring=_COUNT, newcomer_share=_SHARE
    ),
    compiled("bayes", single_trainings=True, designed_on=_DESIGN_OF_BAYES).taking(
        random_starts=Range(int, 2, 100),
        turn=_COUNT,
        optimism=_DEVIATIONS,
        pause_at=_SHARE,
        pause_margin=_DEVIATIONS,
    ),
    of_function(evolution, "evolution").taking(population=_COUNT, tournament=_COUNT),
    of_function(halving, "halving", single_trainings=True, reads_budget=True).taking(
        factor=Range(int, 2, 15)
    ),
    of_function(recheck, "recheck", single_trainings=True, reads_budget=True).taking(
        finalists=_COUNT, share=Range(float, 0, 0.9)
    ),
    of_function(hyperband, "hyperband", single_trainings=True).taking(min_epochs=_COUNT),
    of_function(aggressive_cv, "aggressive-cv", single_trainings=True).taking(repeats=_REPEATS),
    of_function(forgiving_cv, "forgiving-cv", single_trainings=True).taking(repeats=_REPEATS),
    of_function(reshuffled_cv, "reshuffled-cv", single_trainings=True),
)
