"""In sentences: which rivals a searcher clearly beats or loses to, and at which budgets."""

from collections.abc import Iterator

import pandas as pd

from nasnoise_bench.leaderboards.views import LEVEL, View
from nasnoise_bench.wording import counted


def verdicts(view: View) -> Iterator[str]:
    """A paragraph for each tested searcher.

    Each further budget is another chance of a false alarm, so a verdict is corrected for them all.
    """
    for name in view.tested:
        leads = view.leads(name)
        ahead, behind = leads[leads["advantage"] > 0], leads[leads["advantage"] < 0]
        wins, losses = (_clear(view, side, "p_all_budgets") for side in (ahead, behind))
        beaten = {rival: at for rival, at in wins.items() if rival not in losses}
        winners = {rival: at for rival, at in losses.items() if rival not in wins}
        opening = f"After correction for all {len(view.budgets)} budgets"
        sentences = [
            f"{opening if view.budgets[1:] else f'At {view.budgets[0]:,} trainings'}, {name} "
            f"clearly beats {len(beaten)} of {counted(leads['rival'].nunique(), 'rival')}"
            f"{_listed(view, beaten)}.",
            f"It clearly loses to {len(winners) or 'none'}{_listed(view, winners)}.",
        ]
        sentences += [
            f"Against {rival}, it clearly wins {wins[rival]} and loses {losses[rival]}."
            for rival in wins
            if rival in losses
        ]
        if doubtful := [rival for rival in _clear(view, behind, "p") if rival not in losses]:
            sentences.append(
                f"At single budgets it also loses to {', '.join(doubtful)}, which may be chance."
            )
        yield " ".join(sentences)


def _clear(view: View, leads: pd.DataFrame, p: str) -> dict[str, str]:
    """For each rival, best first, the budgets at which the column `p` is significant."""
    budgets = leads[leads[p] < LEVEL].groupby("rival")["budget"].agg(list)
    return {rival: _at(view, sorted(budgets[rival])) for rival in view.names if rival in budgets}


def _at(view: View, budgets: list[int]) -> str:
    between = [budget for budget in view.budgets if budgets[0] <= budget <= budgets[-1]]
    if len(budgets) == len(view.budgets):
        return "at every budget"
    if len(budgets) > 2 and budgets == between:
        return f"from {budgets[0]:,} to {budgets[-1]:,}"
    *earlier, last = (f"{budget:,}" for budget in budgets)
    return f"at {', '.join(earlier)} and {last}" if earlier else f"at {last}"


def _listed(view: View, rivals: dict[str, str]) -> str:
    named = (rival + f" ({at})" * (len(view.budgets) > 1) for rival, at in rivals.items())
    return f": {', '.join(named)}" if rivals else ""
