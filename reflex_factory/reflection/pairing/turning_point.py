"""Finds t*: the failure's first turn that departs from a passing recovery."""

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.scripted import can_be_saved
from reflex_factory.schemas.messages import Message, exchanges
from reflex_factory.verdicts.effects import same_call


def is_wasted(before: list[Message], turn: list[Message]) -> bool:
    """Return whether every call in a turn was the agent's own mistake or a useless repeat.

    A repeat is useless if it gave the same result as before, unless that result says "pending".
    """
    earlier = exchanges(before)
    return all(
        (result.error and result.fault is None)
        or (
            any(
                same_call(old_call, call) and old_result == result
                for old_call, old_result in earlier
            )
            and not (result.fault and result.fault.cue == "pending")
        )
        for call, result in exchanges(turn)
    )


async def turning_point(case: Case, failure: list[Message]) -> int:
    """Return the index of the failed run's first wrong assistant turn.

    Harmless differences, such as an extra read or a slip that is then corrected, do not count.
    So this finds the turn after which nothing can pass (a wrong write, a wrong final answer, too
    few calls left), and backs up over the wasted turns that led straight to it.
    """
    starts = [index for index, message in enumerate(failure) if message.role == "assistant"]
    fatal = len(starts) - 1
    for number, following in enumerate(starts[1:]):
        if not await can_be_saved(case, failure[:following]):
            fatal = number
            break
    while fatal and is_wasted(
        failure[: starts[fatal - 1]], failure[starts[fatal - 1] : starts[fatal]]
    ):
        fatal -= 1
    return starts[fatal]
