"""Short copies of a sibling set's rows, which teach only how to read the last result.

Each has another wording of the error, or another form of the good result, and trains on the first
words of the turn after it. That costs a quarter of a row's tokens.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from reflex_factory.faults.wording import filled_wording, pool_wordings
from reflex_factory.reflection.reasons import first_failures
from reflex_factory.schemas.messages import Message, exchanges
from reflex_factory.schemas.records import Row
from reflex_factory.store.hashing import digest
from reflex_factory.training.surface import in_any_form

ANSWER_WORDS = 3


@dataclass(frozen=True)
class Drill:
    """The row's last message is only the opening of a turn."""

    row: Row


def _drill(row: Row, at: int, result: str, opening: str) -> Drill:
    earlier = [each.model_copy(update={"train": False}) for each in row.messages[:at]]
    shown = row.messages[at].model_copy(update={"content": result})
    turn = Message(role="assistant", content=opening, train=True)
    return Drill(row.model_copy(update={"messages": [*earlier, shown, turn]}))


def _other_error(row: Row, at: int, draw: random.Random) -> Drill | None:
    call, result = exchanges(row.messages[: at + 1])[-1]
    if not (fault := result.fault) or not (openings := first_failures(fault.cue)):
        return None
    family = draw.choice(list(openings))
    text = filled_wording(
        draw.choice(pool_wordings("train")[family][fault.cue]),
        tool=call.name,
        seconds=str(draw.randint(1, 30)),
        argument=fault.argument or "",
        value=str(call.arguments.get(fault.argument or "", "")),
        replacement=fault.replacement or "",
    )
    return _drill(row, at, text, openings[family])


def _other_result(row: Row, plain: Row, draw: random.Random) -> Drill | None:
    result, answer = plain.messages[-2], row.messages[-1].content.split()
    if result.role != "tool" or result.error or not answer:
        return None
    text, opening = in_any_form(result.content, draw), " ".join(answer[:ANSWER_WORDS])
    return _drill(row, len(row.messages) - 2, text, opening)


def drills_of(row: Row, plain: Row, count: int, seed: int) -> Iterator[Drill]:
    """`plain` is the row before its surface was varied."""
    draw = random.Random(digest(seed, row.id, "drills"))
    struck = next((at for at, each in enumerate(row.messages) if each.fault), None)
    for _ in range(count):
        if struck is None:
            # A set has one such row beside several with errors.
            drills = [_other_result(row, plain, draw) for _ in range(2)]
        else:
            drills = [_other_error(row, struck, draw)]
        yield from filter(None, drills)
