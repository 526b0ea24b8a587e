"""The result of one search."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields

from nasnoise_bench.evaluator import Evaluator, Trajectory

HeldOut = tuple[float | None, float | None]


@dataclass(frozen=True)
class Run:
    """`arch` is the first architecture with the best search score, or a race's best estimate.

    `independent_score` is its mean over trainings that the search could not see, and `test_score`
    what those trainings scored on the test subjects. Both are None unless the rows are stored, but
    under the fallback `surrogate` that fills in the first; `independent_source` then says so.
    """

    arch: str
    genotype: tuple[int, ...]
    search_score: float
    independent_score: float | None
    test_score: float | None
    evaluations: int
    trainings: int
    seconds: float | None  # simulated training time
    sources: dict[str, int]
    exhausted: bool  # it ended early, having evaluated the whole space
    skipped: int  # proposals of configurations that imported results lack
    algorithm: str
    setup: str | None
    replicate: int | None
    budget: int
    seed: int
    run: int
    content_hash: str | None  # of the table's rows when the run ended
    trajectory: Trajectory = field(compare=False, repr=False)
    # The independent and test score of each architecture that was the best for a while.
    held_out: Mapping[str, HeldOut] = field(compare=False, repr=False)
    held_out_sources: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    independent_source: str | None = None
    surrogate_hash: str | None = None

    @classmethod
    def of(cls, evaluator: Evaluator, algorithm: str, seed: int = 0, run: int = 0) -> "Run":
        """Sum up an evaluator after its search, whoever's optimiser that was."""
        landscape, trajectory = evaluator._landscape, evaluator.trajectory
        if not len(trajectory):
            raise ValueError("The evaluator has evaluated nothing yet.")
        elitists = trajectory.elitists.tolist()
        leaders = dict.fromkeys(trajectory.archs[index] for index in elitists)
        held_out = {arch: landscape.held_out(arch) for arch in leaders}
        scored = (arch for arch, scores in held_out.items() if scores[0] is not None)
        held_out_sources = {arch: landscape.independent_source(arch) for arch in scored}
        arch = trajectory.archs[elitists[-1]]
        seconds = float(trajectory.seconds[-1])
        return cls(
            arch=arch,
            genotype=landscape.genotype(landscape.key(arch)),
            search_score=float(trajectory.scores[elitists[-1]]),
            independent_score=held_out[arch][0],
            test_score=held_out[arch][1],
            evaluations=len(trajectory),
            trainings=evaluator.spent,
            seconds=None if math.isnan(seconds) else seconds,
            sources=trajectory.source_counts,
            exhausted=evaluator._native.exhausted,
            skipped=evaluator._native.outside,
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
        )

    def to_dict(self) -> dict[str, object]:
        """The figures without the trajectory, ready for JSON."""
        return {part.name: getattr(self, part.name) for part in fields(self) if part.repr}
