"""Short copies of a sibling set's rows, which train only on the words that decide a move.

In a whole row those few words are drowned by the rest, and a small model goes on guessing them.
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
# A set has one row in which all goes well, beside several with errors.
GOOD_RESULTS = 3
DECISION_WEIGHT, GOOD_RESULT_WEIGHT = 8, 2


@dataclass(frozen=True)
class Drill:
    """Trains on `tokens` of the last message after `lead`, or on all of its text."""

    row: Row
    lead: str = ""
    tokens: int | None = None
    weight: int = 1


def _ending_in(row: Row, *messages: Message) -> Row:
    marked = [
        each.model_copy(update={"train": at == len(messages)})
        for at, each in enumerate(messages, 1)
    ]
    return row.model_copy(update={"messages": marked})


def _saying(message: Message, text: str) -> Message:
    return message.model_copy(update={"content": text})


def _other_error(row: Row, at: int, draw: random.Random) -> Iterator[Drill]:
    call, result = exchanges(row.messages[: at + 1])[-1]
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
        yield Drill(_ending_in(row, *row.messages[:at], _saying(result, text), turn))


def _other_results(row: Row, plain: Row, draw: random.Random) -> Iterator[Drill]:
    results = [at for at, each in enumerate(row.messages[:-1]) if each.role == "tool"]
    for at in draw.choices(results, k=GOOD_RESULTS) if results else ():
        result, turn = row.messages[at : at + 2]
        if turn.role == "assistant" and not result.error:
            result = _saying(result, in_any_form(plain.messages[at].content, draw))
            shown = _ending_in(row, *row.messages[:at], result, turn)
            yield Drill(shown, tokens=OPENING_TOKENS, weight=GOOD_RESULT_WEIGHT)


def _look_with_no_error(row: Row, struck: int) -> Iterator[Drill]:
    """If only a failed write were ever followed by a list, any list would pass for a read-back."""
    write, (look, listed, again) = row.messages[struck - 1], row.messages[struck + 1 : struck + 4]
    names = [[call.name for call in each.tool_calls] for each in (write, look, again)]
    if not listed.error and names[0] == names[2] != names[1]:
        turns = _saying(look, ""), listed, _saying(again, "")
        shown = _ending_in(row, *row.messages[: struck - 1], *turns)
        yield Drill(shown, tokens=1, weight=GOOD_RESULT_WEIGHT)


def _decisions(row: Row) -> Iterator[Drill]:
    for at, turn in enumerate(row.messages):
        if turn.train and (lead := lead_to_decision(turn.content)):
            yield Drill(_ending_in(row, *row.messages[: at + 1]), lead, 1, DECISION_WEIGHT)


def drills_of(row: Row, plain: Row, seed: int) -> Iterator[Drill]:
    """`plain` is the row before its surface was varied."""
    draw = random.Random(digest(seed, row.id, "drills"))
    # Only one of the two may have a system prompt.
    plain = _ending_in(plain, *row.messages[:1], *plain.messages[1 - len(row.messages) :])
    struck = next((at for at, each in enumerate(row.messages) if each.fault), None)
    if struck is None:
        yield from _other_results(row, plain, draw)
        return
    yield from _other_error(row, struck, draw)
    yield from _decisions(row)
    fault = row.messages[struck].fault
    if fault and fault.cue == "outcome_unknown" and len(row.messages) > struck + 3:
        yield from _look_with_no_error(row, struck)
