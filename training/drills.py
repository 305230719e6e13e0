"""Makes drills: short copies of a sibling set's rows that train only on the words deciding a move.

A sibling set is one task's prefilled (PR) rows, each under another fault. In a whole row the few
deciding words are drowned by the rest, and a small model goes on guessing them.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from reflex_factory.faults.wording import filled_wording, pool_wordings
from reflex_factory.reflection.synthesis.reasons import first_failures, lead_to_decision
from reflex_factory.schemas.messages import Message, exchanges
from reflex_factory.schemas.records import Row
from reflex_factory.store.hashing import digest
from reflex_factory.training.surface import in_any_form

OPENING_TOKENS = 3
# A set has only one row in which all goes well, beside several with errors, so draw from it often.
GOOD_RESULT_DRAWS = 3
DECISION_WEIGHT, GOOD_RESULT_WEIGHT = 8, 2


@dataclass(frozen=True)
class Drill:
    """A row of which only part of the last message is trained on.

    That part is the first `tokens` tokens after the text `lead`, or the message's whole text if
    `tokens` is None. The example is repeated `weight` times.
    """

    row: Row
    lead: str = ""
    tokens: int | None = None
    weight: int = 1


def _trained_on_last(row: Row, *messages: Message) -> Row:
    """Return a copy of `row` with these messages, of which only the last is trained on."""
    marked = [
        message.model_copy(update={"train": number == len(messages)})
        for number, message in enumerate(messages, 1)
    ]
    return row.model_copy(update={"messages": marked})


def _with_text(message: Message, text: str) -> Message:
    return message.model_copy(update={"content": text})


def _reworded_error_drill(row: Row, fault_index: int, draw: random.Random) -> Iterator[Drill]:
    """Yield a drill that words the row's error differently, and trains on naming its cause."""
    call, result = exchanges(row.messages[: fault_index + 1])[-1]
    if (fault := result.fault) and (openings := first_failures(fault.cue)):
        family = draw.choice(list(openings))
        text = filled_wording(
            draw.choice(pool_wordings("train")[family][fault.cue]),
            tool=call.name,
            seconds=str(draw.randint(1, 30)),
            argument=fault.argument or "",
            value=str(call.arguments.get(fault.argument or "", "")),
            replacement=fault.replacement or "",
        )
        turn = Message(role="assistant", content=openings[family])
        yield Drill(
            _trained_on_last(row, *row.messages[:fault_index], _with_text(result, text), turn)
        )


def _good_result_drills(row: Row, plain: Row, draw: random.Random) -> Iterator[Drill]:
    """Yield drills that show a good result in another format, and train on the next few tokens."""
    results = [index for index, message in enumerate(row.messages[:-1]) if message.role == "tool"]
    for index in draw.choices(results, k=GOOD_RESULT_DRAWS) if results else ():
        result, turn = row.messages[index : index + 2]
        if turn.role == "assistant" and not result.error:
            result = _with_text(result, in_any_form(plain.messages[index].content, draw))
            shown = _trained_on_last(row, *row.messages[:index], result, turn)
            yield Drill(shown, tokens=OPENING_TOKENS, weight=GOOD_RESULT_WEIGHT)


def _read_before_write_drill(row: Row, fault_index: int) -> Iterator[Drill]:
    """Yield a drill in which a read leads to the write, with no failed write before it.

    If such a read only ever followed a failed write, the model would take any list for a read-back.
    """
    write, (look, listed, again) = (
        row.messages[fault_index - 1],
        row.messages[fault_index + 1 : fault_index + 4],
    )
    names = [[call.name for call in turn.tool_calls] for turn in (write, look, again)]
    if not listed.error and names[0] == names[2] != names[1]:
        turns = _with_text(look, ""), listed, _with_text(again, "")
        shown = _trained_on_last(row, *row.messages[: fault_index - 1], *turns)
        yield Drill(shown, tokens=1, weight=GOOD_RESULT_WEIGHT)


def _decision_drills(row: Row) -> Iterator[Drill]:
    """Yield, for each trained turn, a drill on the one token that decides its move."""
    for index, turn in enumerate(row.messages):
        if turn.train and (lead := lead_to_decision(turn.content)):
            yield Drill(_trained_on_last(row, *row.messages[: index + 1]), lead, 1, DECISION_WEIGHT)


def drills_of(row: Row, plain: Row, seed: int) -> Iterator[Drill]:
    """Yield the drills for one row. `plain` is that row before its names and forms were varied."""
    draw = random.Random(digest(seed, row.id, "drills"))
    # Line the two rows' messages up from the end, since only one of them may have a system prompt.
    plain = _trained_on_last(plain, *row.messages[:1], *plain.messages[1 - len(row.messages) :])
    fault_index = next((at for at, message in enumerate(row.messages) if message.fault), None)
    if fault_index is None:
        yield from _good_result_drills(row, plain, draw)
        return
    yield from _reworded_error_drill(row, fault_index, draw)
    yield from _decision_drills(row)
    fault = row.messages[fault_index].fault
    if fault and fault.cue == "outcome_unknown" and len(row.messages) > fault_index + 3:
        yield from _read_before_write_drill(row, fault_index)
