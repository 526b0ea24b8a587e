"""Gathering each searcher's runs on each task: shipped, recorded, stored or newly made."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from nasnoise_bench.benchmark.tables.records import recorded_name
from nasnoise_bench.errors import InputError
from nasnoise_bench.experiments.steps import Step, StepStore
from nasnoise_bench.leaderboards.entrants import Entrant
from nasnoise_bench.leaderboards.known_runs import ShippedRuns, recorded_answers, shipped_runs
from nasnoise_bench.leaderboards.tasks import TABLE, TRAIN, OpenTask
from nasnoise_bench.replicates import STANDARD_PARTITIONS
from nasnoise_bench.search.file_searchers import FileSearcher, check_loads, started
from nasnoise_bench.search.searchers import Progress

RUNS, RUNS_BESIDE_SHIPPED, LIVE_RUNS = 30, 150, 6
# Where a run came from.
NEW, REUSED, SHIPPED, RECORDED = "new", "reused", "shipped", "recorded"

_NOT_SHOWN = ["algorithm", "architectures", "simulated"]


@dataclass
class _Turn:
    """One step of an entrant on a task, and its rows once they are known."""

    task: OpenTask
    step: Step
    rows: pd.DataFrame | None = None
    source: str = NEW


class Field:
    """The searchers of a leaderboard. `origins` has each by name, in the order given."""

    def __init__(
        self,
        entrants: Sequence[Entrant],
        budgets: Mapping[OpenTask, tuple[int, ...]],
        runs: int | None,
        seed: int,
    ) -> None:
        self.entrants, self.budgets, self.seed, self.notes = entrants, budgets, seed, list[str]()
        self.remarks = list[str]()  # The notes that the page does not show as warnings.
        bench = next(iter(budgets)).bench
        self.origins = {e.name: e.origin(e.setup or bench.setup_for(e.searcher)) for e in entrants}
        self._answers: dict[OpenTask, list[pd.DataFrame]] = defaultdict(list)
        self._outside: list[str] = []  # other libraries' optimisers, with their versions

        whole = [task for task in budgets if task.basis == TABLE]
        current = {task: self._current_shipped_runs(task) for task in whole}
        self._shipped = {
            entrant.name: found
            for entrant in entrants
            if entrant.built_in and (found := self._shipped_on_all(entrant, current, runs))
        }
        joined = [entrant.name for entrant in entrants if not entrant.asked_for]
        # Shipped runs save time, which goes into more runs of the other searchers.
        ships = all(current.get(task) for task in budgets)
        has_own = not all(entrant.built_in for entrant in entrants)
        covered = ships and (has_own or self._shipped) and self._shipped.keys() >= {*joined}
        live = any(task.basis == TRAIN for task in budgets)
        self.runs = runs or (LIVE_RUNS if live else RUNS_BESIDE_SHIPPED if covered else RUNS)
        self._most_shipped = None if covered and runs is None else self.runs
        if joined:
            self._add_outside_searchers(current)
        for task in budgets:
            if task.basis == TRAIN:
                self._add_recorded(task)

    def run(
        self, store: StepStore, resume: bool, workers: int, progress: Progress | None
    ) -> dict[OpenTask, pd.DataFrame]:
        """Each task's answers, with the columns `searcher`, `task` and `source`."""
        turns = {e.name: list(self._turns(e, store, resume)) for e in self.entrants}
        lacking = {name: [t for t in own if t.rows is None] for name, own in turns.items()}
        total = sum(turn.step.trainings for own in lacking.values() for turn in own)
        spent = 0

        def report(trainings: int = 0, _: int = 0) -> None:
            if progress:
                progress(spent + trainings, total)

        # A broken file is refused before any long run. The first entrant's file loads next anyway.
        for entrant in [e for e in self.entrants if lacking[e.name]][1:]:
            check_loads(entrant.searcher)
        # A later resume must not mix new runs with those of earlier code, of any searcher.
        outdated = [] if resume else list(filter(None, map(self._owner, self.entrants)))
        for entrant in self.entrants:
            left_out: set[str | None] = set()  # the `basis` of each task that it failed on
            owner = self._owner(entrant)
            on_tables = all(turn.task.basis != TRAIN for turn in lacking[entrant.name])
            with started(entrant.searcher, min(workers, self.runs) if on_tables else 1) as searcher:
                for turn in lacking[entrant.name]:
                    try:
                        if turn.task.basis not in left_out:
                            turn.rows = replace(turn.step, searcher=searcher).run(workers, report)
                            _check_answered(entrant.name, turn, turn.rows)
                    except InputError as error:
                        if entrant.asked_for or turn.task.basis == TRAIN:
                            raise
                        left_out.add(turn.task.basis)
                        cause = f"{entrant.name} is left out, for {turn.task.name}: {error}"
                        self.notes.append(cause)
                    if turn.task.basis not in {*left_out, TRAIN}:
                        if owner and outdated:
                            store.forget(outdated)
                            outdated = []
                        store.put(turn.step, turn.rows, owner)
                    spent += turn.step.trainings
                    report()
            for turn in turns[entrant.name]:
                if turn.task.basis not in left_out:
                    self._add(entrant.name, turn.task, turn.rows, turn.source)
        self._note_reuse(turns, resume)
        return {task: pd.concat(self._answers[task], ignore_index=True) for task in self.budgets}

    def _turns(self, entrant: Entrant, store: StepStore, resume: bool) -> Iterator[_Turn]:
        searcher, setup = entrant.searcher, self.origins[entrant.name].setup
        for task, budgets in self.budgets.items():
            seed = task.seed(self.seed)
            whole = Step(task.bench, searcher, setup, budgets, self.runs, seed, task.fallback)
            if task in (shipped := self._shipped.get(entrant.name, {})):
                yield _Turn(task, whole, self._shipped_rows(task, shipped), SHIPPED)
                continue
            # Live steps are not stored, since the table itself keeps their trainings.
            reuses = (entrant.built_in or resume) and task.basis != TRAIN
            for step in whole.by_budget():
                rows = store.get(step, self._owner(entrant)) if reuses else None
                yield _Turn(task, step, rows, NEW if rows is None else REUSED)

    def _owner(self, entrant: Entrant) -> str:
        origin = self.origins[entrant.name]
        # Only their names tell two lambdas apart. A file's searcher keeps its runs when renamed.
        name = None if isinstance(entrant.searcher, FileSearcher) else entrant.name
        return "" if entrant.built_in else repr((name, origin.label, origin.file))

    def _add(self, name: str, task: OpenTask, rows: pd.DataFrame, source: str) -> None:
        rows = rows.drop(columns=_NOT_SHOWN, errors="ignore").astype({"seed": "uint64"})
        self._answers[task].append(rows.assign(searcher=name, task=task.name, source=source))

    def _current_shipped_runs(self, task: OpenTask) -> list[ShippedRuns]:
        found = shipped_runs(task)
        if stale := [shipped.name for shipped in found if shipped.content_hash != task.hashes[0]]:
            self.notes.append(
                f"{task.name} has other rows than when it got its shipped runs of "
                f"{', '.join(stale)}, so those are not used."
            )
        return [s for s in found if s.name not in stale and s.seed == task.seed(self.seed)]

    def _shipped_on_all(
        self, entrant: Entrant, current: Mapping[OpenTask, list[ShippedRuns]], runs: int | None
    ) -> dict[OpenTask, ShippedRuns]:
        """The entrant's shipped runs by task, or none unless every exhaustive table has them."""
        found = {
            task: shipped
            for task, candidates in current.items()
            for shipped in candidates
            if shipped.built_in and shipped.origin == self.origins[entrant.name]
            if shipped.runs >= (runs or RUNS) and {*self.budgets[task]} <= {*shipped.budgets}
        }
        if len(found) < len(current):
            return {}
        for task, shipped in found.items():
            if not shipped.repeat(entrant.searcher, task):
                self.notes.append(
                    f"{entrant.name} no longer repeats its shipped runs on {task.name}, so those "
                    "are not used."
                )
                return {}
        return found

    def _shipped_rows(self, task: OpenTask, own: Mapping[OpenTask, ShippedRuns]) -> pd.DataFrame:
        """A searcher has equally many runs on each task, even if some table ships more."""
        runs = min(shipped.runs for shipped in own.values())
        return own[task].rows(task, self.budgets[task], min(runs, self._most_shipped or runs))

    def _add_outside_searchers(self, current: Mapping[OpenTask, list[ShippedRuns]]) -> None:
        """Other libraries' optimisers join at the budgets for which every table ships them."""
        by_name: dict[str, dict[OpenTask, ShippedRuns]] = defaultdict(dict)
        for task, found in current.items():
            for shipped in found:
                if not shipped.built_in and shipped.runs >= min(self.runs, STANDARD_PARTITIONS):
                    by_name[shipped.name][task] = shipped
        for name, own in by_name.items():
            budgets = set.intersection(*({*s.budgets} & {*self.budgets[t]} for t, s in own.items()))
            (origin, library), *others = {(s.origin, s.library) for s in own.values()}
            if len(own) < len(current) or others:
                self.notes.append(
                    f"{name} is left out, since not all tasks ship its runs with the same settings "
                    "and version."
                )
            elif budgets:
                name += " (shipped)" * (name in self.origins)
                self.origins[name] = origin
                self._outside.append(f"{name} ({library})" if library else name)
                for task in own:
                    rows = self._shipped_rows(task, own)
                    self._add(name, task, rows[rows["budget"].isin(budgets)], SHIPPED)

    def _add_recorded(self, task: OpenTask) -> None:
        """Add the table's recorded searchers, except the entrants, which run anew."""
        entered = {
            replace(self.origins[entrant.name], algorithm=recorded_name(entrant.searcher)).label
            for entrant in self.entrants
        }
        landscapes, apart = range(min(self.runs, STANDARD_PARTITIONS)), []
        for origin, rows in recorded_answers(task, self.budgets[task], landscapes):
            if origin.label not in entered and len(rows):
                self.origins[name := f"{origin.label} (recorded)"] = origin
                self._add(name, task, rows, RECORDED)
            elif origin.label not in entered:
                apart.append(origin.label)
        if apart:
            self.notes.append(
                f"The recorded runs of {', '.join(apart)} on {task.name} are left out, since at "
                f"none of these budgets do they have scored answers on all {len(landscapes)} "
                "landscapes."
            )

    def _note_reuse(self, turns: Mapping[str, list[_Turn]], resume: bool) -> None:
        reused = []
        for entrant in self.entrants:
            counts = Counter[str]()
            for turn in turns[entrant.name]:
                counts[turn.source] += turn.step.runs
            if entrant.built_in:
                reused += [entrant.name] * bool(counts[REUSED])
            elif resume:
                self.notes.append(
                    f"Reused {counts[REUSED]:,} of the {counts.total():,} runs of {entrant.name}."
                    + " They ignore any edits that you made since." * bool(counts[REUSED])
                )
        if reused:
            self.remarks.append(f"Reused the stored runs of {', '.join(reused)}.")
        if shipped := [*self._shipped, *self._outside]:
            self.remarks.append(f"The runs of {', '.join(shipped)} are shipped with the tables.")


def _check_answered(name: str, turn: _Turn, rows: pd.DataFrame) -> None:
    """Every run must answer, since a mean over only some runs is not comparable."""
    for budget in turn.step.budgets:
        if (rows["budget"] == budget).sum() < turn.step.runs:
            raise InputError(
                f"{name} has no answer on {turn.task.name} within {budget} trainings, under the "
                f"setup {turn.step.setup}. Give larger budgets."
            )
