"""Refuses a run whose budget cut the function off before it could give its own answer.

The best mean would then be judged in its place, and for a searcher that handles noise that is
often the lucky configuration which it meant to avoid. A function may have no source, so this reads
its instructions.
"""

import dis
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import dropwhile, pairwise, zip_longest
from types import CodeType, TracebackType
from typing import Any

from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import BudgetSpent, Evaluator
from nasnoise_bench.evaluator.evaluator import ledger_of
from nasnoise_bench.search.searcher import SearchFunction

Call = tuple[CodeType, int]  # The code, and the offset of the instruction that it was running.
NEVER_GO_ON = ("RETURN_VALUE", "RETURN_CONST", "JUMP_FORWARD", "JUMP_BACKWARD", "RAISE", "RERAISE")


def run_to_answer(
    function: SearchFunction, evaluator: Evaluator, seed: int, /, **options: Any
) -> object:
    try:
        return function(evaluator, seed, **options)
    except BudgetSpent as error:
        if ledger_of(evaluator).has_recommended or not _was_to_answer(error):
            raise
        raise InputError(
            "BudgetSpent ended the run before the function could return or recommend its answer. "
            "Catch nasnoise_bench.evaluator.BudgetSpent around its loop, or call "
            "evaluator.recommend as it goes"
        ).with_traceback(error.__traceback__) from None


def _was_to_answer(error: BaseException) -> bool:
    # A lambda returns its expression whether or not that is meant as an answer.
    calls = list(dropwhile(_is_unnamed, _calls(error.__traceback__)))
    # A wrapper that ends in `return search(...)` answers only if what it calls does.
    answering = next((code for code, at in calls if not _passes_on(code, at)), None)
    if answering and _returns_value(answering):
        return True
    return any(_recommends_at_end(*call) for call in calls)


def _calls(traceback: TracebackType | None) -> Iterator[Call]:
    while traceback:
        frame = traceback.tb_frame
        if frame.f_globals.get("__name__", "").partition(".")[0] != "nasnoise_bench":
            yield frame.f_code, traceback.tb_lasti
        traceback = traceback.tb_next


def _is_unnamed(call: Call) -> bool:
    return call[0].co_name.startswith("<")


@lru_cache
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def _passes_on(code: CodeType, at: int) -> bool:
    following = (step.opname for step in _instructions(code) if step.offset > at)
    return next(following, None) == "RETURN_VALUE"


def _returns_value(code: CodeType) -> bool:
    return any(_gives_value(*pair) for pair in pairwise(_instructions(code)))


def _gives_value(before: dis.Instruction, step: dis.Instruction) -> bool:
    if step.opname == "RETURN_VALUE":
        return step.is_jump_target or (before.opname, before.argval) != ("LOAD_CONST", None)
    if step.opname == "RETURN_CONST":
        return step.argval is not None
    return step.opname == "YIELD_VALUE"  # as in `return max(score(x) for x in pool)`


def _recommends_at_end(code: CodeType, at: int) -> bool:
    """One that recommends in a loop has no answer of its own yet, so the best mean is fair."""
    mentions = (step.offset for step in _instructions(code) if step.argval == "recommend")
    last = max(mentions, default=-1)
    return last > at and not _is_in_loop(code, last)


def _is_in_loop(code: CodeType, offset: int) -> bool:
    """Follows the jumps, since exception handlers lie at the end and jump back too."""
    onward: dict[int, list[int]] = defaultdict(list)
    for step, following in zip_longest(_instructions(code), _instructions(code)[1:]):
        if step.opcode in dis.hasjrel:
            onward[step.offset].append(step.argval)
        if not step.opname.startswith(NEVER_GO_ON):
            onward[step.offset].append(following.offset)
    ahead = [offset]
    while ahead:
        reached = onward.pop(ahead.pop(), [])
        if offset in reached:
            return True
        ahead += reached
    return False
