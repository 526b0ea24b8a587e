"""What every benchmark offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.arguments import whole_number
from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Answer, Evaluator
from nasnoise_bench.evaluator.landscape import Landscape
from nasnoise_bench.replicates import (
    RESHUFFLED,
    RUN_SETUPS,
    replicate_of_run,
)
from nasnoise_bench.search import Run
from nasnoise_bench.search.searcher import Searcher
from nasnoise_bench.space.spaces import Point

if TYPE_CHECKING:
    import pandas as pd
    import torch

FALLBACKS = ("error", "surrogate", "train")


class Benchmark(ABC):
    """Scores of configurations, by setup and replicate. `load` makes one.

    A configuration is a network, with the hyperparameters that the table varies. Give it as a
    mapping from the variables' names to their values, as an index for each variable, or by its
    name, such as "dV-nR-nX-uE". A network without hyperparameters can also be a genotype of 24
    integers. A benchmark is pickled as its name and options, so another process opens it anew.

    Attributes:
        name: The name of the table, or of the imported results.
        space: Its `Space`. The space of imported results has only `variables`, `cardinalities`,
            `architectures` and `sample(seed)`.
        minimize: Whether lower scores are better.
        default_setup: `cv`, or `1fold` for imported results.
        default_fallback: `surrogate` if the table has one, else `error`.
    """

    name: str
    space: Any
    minimize = False
    default_setup = "cv"
    default_fallback = "error"
    single_trainings_setup = "3cv"

    def __init__(self) -> None:
        self._landscapes: dict[tuple[str | None, int, str | None], Landscape] = {}

    def query(
        self,
        arch: Point,
        setup: str | None = None,
        replicate: int = 0,
        fallback: str | None = None,
        *,
        epochs: float | None = None,
    ) -> Answer:
        """The score of a configuration: the mean of the trainings that a setup takes.

        Args:
            arch: The configuration.
            setup: `1fold`, `cv`, `3cv`, `independent` or `all`. By default `default_setup`.
            replicate: 0 to 29 on a table. It decides the setup's splits and seeds.
            fallback: What answers where the table cannot: `error`, `surrogate` or `train`. By
                default `default_fallback`.
            epochs: Scores it at the last checkpoint by then, and not at the end of training.

        Examples:
            >>> import nasnoise_bench as nb
            >>> bench = nb.load("hippocampus-core")
            >>> answer = bench.query("dV-nR-nX-uE", "cv")
            >>> round(answer.score, 4), len(answer.values), answer.parameters
            (0.8153, 5, 10951)
            >>> round(bench.query("dV-nR-nX-uE", "1fold", replicate=7, epochs=20).score, 4)
            0.7918
        """
        # Looking the landscape up here saves two calls, which take a fifth of a query's time.
        landscape = self._landscapes.get((setup, replicate, fallback))
        if landscape is None or type(replicate) is not int or setup == RESHUFFLED:
            landscape = self._queried(setup, replicate, fallback)
        return landscape.answer(arch) if epochs is None else landscape.answer_after(arch, epochs)

    def query_many(
        self, archs: Sequence[Point] | NDArray, setup: str | None = None, replicate: int = 0
    ) -> NDArray[np.float64]:
        """Stored scores of many configurations at once. No fallback answers.

        Args:
            archs: The configurations. An (n, 24) array of genotypes is quickest.
            setup: As for `query`.
            replicate: As for `query`.

        Returns:
            A score for each, or NaN where a training is missing.
        """
        if isinstance(archs, str):
            raise InputError(f"{archs[:60]!r} is one name. Give a list of them, or use query.")
        return self._queried(setup, replicate, "error").scores(archs)

    @abstractmethod
    def best(self) -> Answer:
        """The configuration with the best mean on all replicates, which are 30 in a table.

        Only configurations that have all of those rows take part. The score is a little too good,
        since it is the best of many noisy means.
        """

    def recorded_runs(self) -> tuple[Run, ...]:
        """The live searches that the table holds, replayed from its rows.

        They need no scans, and none of their scores is simulated. Every search with the fallback
        `train` is recorded when it ends, whether by `replay`, `study` or `leaderboard`.
        """
        return ()

    def evaluator(
        self,
        setup: str | None = None,
        replicate: int = 0,
        budget: int | str = "4T",
        fallback: str | None = None,
    ) -> Evaluator:
        """A new evaluator, for one search.

        Args:
            setup: Which trainings it sees: `1fold`, `cv`, `3cv`, `half` or `reshuffled`. By
                default `default_setup`.
            replicate: As for `query`.
            budget: A number of trainings, or a multiple of T = 375 such as "4T".
            fallback: As for `query`.
        """
        check_search_setup(setup)
        return Evaluator(self._landscape(setup, replicate, fallback), budget)

    def pareto_front(
        self, cost: str = "parameters", setup: str | None = None, replicate: int = 0
    ) -> tuple[str, ...]:
        """The networks that nothing beats on both mean score and a cost, cheapest first.

        Only networks that have all the rows of that mean take part.

        Args:
            cost: `parameters`, `flops`, the measured `seconds`, or the reference `cost`.
            setup: Which trainings are averaged. By default all 30 standard replicates are.
            replicate: As for `query`. It matters only with `setup`.
        """
        raise self._needs_table("costs")

    def module(self, arch: Point, seed: int = 0) -> "torch.nn.Module":
        """A network in PyTorch, which takes the images of `batches` to logits.

        Args:
            arch: The configuration.
            seed: The network gets the initial weights of the table's training with this seed.
                Replicate r has the seed r.
        """
        raise self._needs_table("networks")

    def batches(
        self, replicate: int = 0, arch: Point | None = None
    ) -> Sequence[tuple["torch.Tensor", "torch.Tensor"]]:
        """The batches that the table's networks were trained on. It needs the scans and PyTorch.

        Args:
            replicate: 0 to 29.
            arch: A configuration, whose hyperparameters may change the batches. By default the
                table's profile decides them.

        Returns:
            For each step, images of shape (batch, modalities, rows, columns) and labels of shape
            (batch, rows, columns).
        """
        raise self._needs_table("scans")

    def replicates_of(self, setup: str | None, replicate: int) -> tuple[int, ...]:
        return self._queried(setup, replicate, "error").replicates

    def checkpoint_by(self, epochs: float) -> int:
        return self._landscape(None, 0, None).checkpoints.last_by(epochs)

    def setup_for(self, searcher: Searcher) -> str:
        """The setup that a searcher gets unless another is asked for."""
        return self.single_trainings_setup if searcher.single_trainings else self.default_setup

    @abstractmethod
    def to_pandas(self) -> "pd.DataFrame":
        """All results, with one row a training."""

    @abstractmethod
    def content_hash(self, fallback: str | None = None) -> str:
        """Identifies the rows that answers come from. Cite it with a result.

        Args:
            fallback: As for `query`. Under `train`, your own rows count too.
        """

    def surrogate_hash(self, fallback: str | None = None) -> str | None:
        """Identifies the surrogate that answers, or is None if none does.

        Args:
            fallback: As for `query`.
        """
        return None

    def close(self) -> None:  # noqa: B027
        """End the processes of live training, as leaving a `with` block does."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Benchmark {self.name}>"

    def _best_of(self, archs: Sequence[str], landscape: Landscape) -> Answer:
        scores = landscape.scores(archs)
        if np.isnan(scores).all():
            raise InputError(
                f"No configuration of {self.name} has all {len(landscape.replicates)} replicates. "
                "Generate them, or compare with query_many on the replicates that it has."
            )
        return landscape.answer(archs[int(np.nanargmin(scores if self.minimize else -scores))])

    def _needs_table(self, parts: str) -> InputError:
        return InputError(
            f"{self.name} holds imported results, which have no {parts}. Use a table."
        )

    def _queried(self, setup: str | None, replicate: int, fallback: str | None) -> Landscape:
        if setup == RESHUFFLED:
            raise InputError(
                "Under reshuffled, a score depends on the order of a search. Query the setup 1fold."
            )
        return self._landscape(setup, replicate, fallback)

    def _landscape(self, setup: str | None, replicate: int, fallback: str | None) -> Landscape:
        if type(replicate) is not int:
            replicate = whole_number(replicate, "replicate")
        key = setup, replicate, fallback
        if key not in self._landscapes:
            if fallback is not None and fallback not in FALLBACKS:
                raise InputError(
                    f"There is no fallback {fallback!r}. Choose one of: {', '.join(FALLBACKS)}."
                )
            setup = self.default_setup if setup is None else setup
            fallback = fallback or self.default_fallback
            self._landscapes[key] = self._make_landscape(setup, replicate, fallback)
        return self._landscapes[key]

    @abstractmethod
    def _make_landscape(self, setup: str, replicate: int, fallback: str) -> Landscape: ...

    def replicate_of_run(self, run: int, setup: str) -> int:
        return replicate_of_run(run)


def check_search_setup(setup: str | None) -> None:
    if setup not in (None, *RUN_SETUPS):
        raise InputError(
            f"A search cannot use the setup {setup!r}. Choose one of: {', '.join(RUN_SETUPS)}."
        )
