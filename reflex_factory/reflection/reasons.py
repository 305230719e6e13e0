"""The sentences that open a prefilled turn: what went wrong, and what follows from it.

From bare calls a small model learns only how often each move comes. Naming the cause is a task that
it half knows already, and the move then follows from its own words.
"""

from functools import cache
from itertools import takewhile
from pathlib import Path

from reflex_factory.envs.effects import same_call
from reflex_factory.envs.source import Source
from reflex_factory.schemas.messages import Cue, Family, Fault, Message, Record, ToolCall, exchanges
from reflex_factory.store.user_files import read_yaml


class _Reasons(Record):
    causes: dict[Cue, dict[Family, str]]
    failures: list[str]
    moves: dict[str, str]


@cache
def _reasons() -> _Reasons:
    return read_yaml(Path(__file__).with_name("reasons.yaml"), _Reasons)


def _move(failed: ToolCall, fault: Fault, following: ToolCall | None, writes: bool) -> str | None:
    if following is None:
        return "stop" if fault.cue == "permanent" else None
    if same_call(following, failed):
        return "read_again" if fault.cue == "outcome_unknown" and not writes else "retry"
    moves = {"outcome_unknown": "look", "expired": "refresh", "permanent": "switch"}
    return moves.get(fault.cue, "mend")


def reason_for(definition: Source, messages: list[Message], turn: Message) -> str:
    """Empty unless `turn` answers an error, or a look at whether a write happened."""
    history, reasons = exchanges(messages), _reasons()
    if not history or messages[-1].role != "tool":
        return ""
    (call, result), following = history[-1], next(iter(turn.tool_calls), None)
    if fault := result.fault:
        in_a_row = list(takewhile(lambda each: each[1].fault, reversed(history)))
        first = in_a_row[-1][1].fault or fault
        cause = first.family and reasons.causes.get(first.cue, {}).get(first.family)
        move = _move(call, fault, following, definition.spec.traits(call.name).writes)
        if not (cause and move) or len(in_a_row) > len(reasons.failures):
            return ""
        return f"{reasons.failures[len(in_a_row) - 1].format(cause=cause)} {reasons.moves[move]}"
    for write, earlier in history[-2:-1]:
        unsure = earlier.fault and earlier.fault.cue == "outcome_unknown"
        if unsure and call.name == definition.spec.traits(write.name).read_back:
            again = following and same_call(following, write)
            return reasons.moves["write_missing" if again else "write_found"]
    return ""
