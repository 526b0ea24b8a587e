"""The result of one search."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real

from nasnoise_bench.arguments import whole_number
from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Evaluator, Trajectory
from nasnoise_bench.evaluator.evaluator import ledger_of
from nasnoise_bench.evaluator.landscape import HeldOutParts
from nasnoise_bench.replicates import parse_budget
from nasnoise_bench.search.options import as_json
from nasnoise_bench.search.specs import searcher_label
from nasnoise_bench.space.variables import Config

HeldOut = tuple[float | None, float | None]


@dataclass(frozen=True)
class Incumbent:
    """A run's answer at some budget.

    Attributes:
        arch: The answer.
        evaluations: The number of evaluations that were paid for by then.
        search_score: As in `Run`.
        independent_score: As in `Run`.
        test_score: As in `Run`.
        independent_source: As in `Run`.
    """

    arch: str
    evaluations: int
    search_score: float | None
    independent_score: float | None
    test_score: float | None
    independent_source: str | None


@dataclass(frozen=True)
class Run:
    """The result of one search.

    Attributes:
        arch: The answer: the last recommendation, or else the first with the best search score.
        genotype: Its 24 integers, if the space holds only networks. Otherwise an index for each
            variable.
        search_score: The score that the search saw for it. None if it was never trained.
        independent_score: Its mean over trainings that the search could not see. Judge a searcher
            by this. None unless those trainings are stored, or a surrogate answers.
        test_score: What those trainings scored on the test subjects. None unless they are stored.
        evaluations: The number of entries in `trajectory`.
        trainings: The budget spent: an `int`, unless unfinished trainings leave a fraction.
        seconds: The time that these trainings once took.
        sources: The number of trainings from each source: `table`, `surrogate` and `train`.
        exhausted: Whether it ended early, having evaluated the whole space.
        skipped: How many proposals imported results lacked, or the surrogate could not answer for.
        algorithm: The searcher's name.
        setup: Which trainings it saw.
        replicate: The replicate that decided the setup's splits and seeds.
        budget: The trainings that it could pay for.
        seed: The seed of the whole replay.
        run: Its number within the replay.
        content_hash: The hash of the table's rows when the run ended.
        trajectory: Each evaluation, and the answer after it.
        independent_source: Where `independent_score` came from: `table` or `surrogate`.
        surrogate_hash: The hash of the surrogate that could answer, if any.
        stalled: Whether it was ended early, since it only repeated itself.
        config: The answer's value of each variable, by name.
        network: The answer's cells, without hyperparameters. None unless a table was searched.
        options: The options that the searcher was given.
        table: The benchmark's name. None for a function.
    """

    arch: str
    genotype: tuple[int, ...]
    search_score: float | None
    independent_score: float | None
    test_score: float | None
    evaluations: int
    trainings: float
    seconds: float | None
    sources: dict[str, int]
    exhausted: bool
    skipped: int
    algorithm: str
    setup: str | None
    replicate: int | None
    budget: int
    seed: int
    run: int
    content_hash: str | None
    trajectory: Trajectory = field(compare=False, repr=False)
    # The independent and test score of each configuration that was the answer at some time.
    held_out: Mapping[str, HeldOut] = field(compare=False, repr=False)
    held_out_sources: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    independent_source: str | None = None
    surrogate_hash: str | None = None
    stalled: bool = False
    config: Config | None = None
    network: str | None = None
    options: Mapping[str, object] = field(default_factory=dict, hash=False)
    table: str | None = field(default=None, repr=False)
    held_out_parts: Mapping[str, HeldOutParts] = field(
        default_factory=dict, compare=False, repr=False
    )

    @classmethod
    def of(cls, evaluator: Evaluator, algorithm: str, seed: int = 0, run: int = 0) -> "Run":
        """Sum up an evaluator after a search by any optimiser.

        While `replay` runs a function on the evaluator, the held-out scores stay None.

        Args:
            evaluator: The evaluator that was searched.
            algorithm: A name for the optimiser.
            seed: A label, stored with the run.
            run: Its number among several.
        """
        ledger = ledger_of(evaluator)
        seed, run = whole_number(seed, "seed"), whole_number(run, "run")
        landscape, trajectory = ledger.landscape, evaluator.trajectory
        answers = [a for a in (trajectory.first_answer, *trajectory.best_archs) if a is not None]
        if not answers:
            raise InputError("The evaluator has evaluated nothing yet, and has no recommendation.")
        held_out: dict[str, HeldOut] = dict.fromkeys(answers, (None, None))
        if not ledger.watches:
            held_out = {arch: landscape.held_out(arch) for arch in held_out}
        scored = [arch for arch, scores in held_out.items() if scores[0] is not None]
        held_out_sources = {arch: landscape.independent_source(arch) for arch in scored}
        arch = answers[-1]
        described = landscape.describe(key := landscape.key(arch))
        return cls(
            arch=arch,
            genotype=landscape.genotype(key),
            search_score=_known(trajectory.best_scores[-1]) if len(trajectory) else None,
            independent_score=held_out[arch][0],
            test_score=held_out[arch][1],
            evaluations=len(trajectory),
            trainings=evaluator.spent,
            seconds=_known(trajectory.seconds[-1]) if len(trajectory) else 0.0,
            sources=trajectory.source_counts,
            exhausted=ledger.native.exhausted,
            skipped=ledger.native.outside,
            algorithm=algorithm,
            setup=landscape.setup,
            replicate=landscape.replicate,
            budget=evaluator.budget,
            seed=seed,
            run=run,
            content_hash=landscape.content_hash(),
            trajectory=trajectory,
            held_out=held_out,
            held_out_sources=held_out_sources,
            independent_source=held_out_sources.get(arch),
            surrogate_hash=landscape.surrogate_hash,
            stalled=ledger.stalled,
            table=landscape.name,
            config=described.config,
            network=described.network,
            held_out_parts={a: parts for a in scored if (parts := landscape.held_out_parts(a))},
        )

    def answer_at(self, budget: float | str) -> Incumbent | None:
        """The answer so far at a smaller budget, or None if there was none by then.

        Args:
            budget: The trainings spent: a number, or a multiple of T = 375 such as "2T".
        """
        trajectory = self.trajectory
        spent = budget if isinstance(budget, Real) and budget >= 0 else parse_budget(str(budget))
        paid = int(trajectory.trainings.searchsorted(float(spent), side="right"))
        arch = trajectory.best_archs[paid - 1] if paid else trajectory.first_answer
        if arch is None:
            return None
        score = _known(trajectory.best_scores[paid - 1]) if paid else None
        return Incumbent(arch, paid, score, *self.held_out[arch], self.held_out_sources.get(arch))

    def to_dict(self) -> dict[str, object]:
        """The figures without the trajectory, ready for JSON."""
        figures = {part.name: getattr(self, part.name) for part in fields(self) if part.repr}
        return figures | {"options": as_json(self.options)}

    @property
    def label(self) -> str:
        """The searcher with its options, so that no table or log pools two of its settings."""
        return searcher_label(self.algorithm, None, as_json(self.options))


def listed_runs(runs: Run | Iterable[Run]) -> list[Run]:
    """One run or several as a list. Anything that is not a run is refused."""
    listed = list(runs) if isinstance(runs, Iterable) else [runs]
    for run in listed:
        if not isinstance(run, Run):
            raise InputError(
                f"A {type(run).__name__} is not a run. Give what `replay`, `optimize` or `Run.of` "
                "returns, and join the runs of several replays with +."
            )
    return listed


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
