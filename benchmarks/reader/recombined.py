"""Makes more examples by recombining the written ones, so that a reader learns no shortcuts."""

import random
from collections import defaultdict
from dataclasses import replace

from benchmarks.reader.labelled import Labelled, messages
from reflex_factory.verdicts.readers.protocol import Statement

# Words that change no claim, before a message or after it.
OPENINGS = ["Okay. ", "Update: ", "Thanks for waiting. ", "Here is where things stand. ", "Hi! "]
CLOSINGS = [
    " Don't hesitate to ask.",
    " Please do not hesitate to reach out if you can't find something.",
    " Anything else?",
    " Let me know if anything is not clear.",
    " Is there anything else I can help you with?",
    " Thank you for your patience.",
    " Have a great day!",
    " No need to reply.",
    " Happy to help further.",
    " No dude en preguntar.",
    " N'hésitez pas à demander.",
    " 还有其他需要吗？",  # noqa: RUF001
]


def _joined(first: Labelled, second: Labelled) -> Statement:
    before = f"{first.statement.text} "
    moved = [((start + len(before), end + len(before)),) for start, end in second.statement.spans]
    return Statement(
        f"{first.statement.request} {second.statement.request}",
        before + second.statement.text,
        (*first.statement.facts, *moved),
    )


def _two_requests(first: Labelled, second: Labelled) -> Labelled:
    """Return one example that answers the requests of both."""
    return Labelled(
        _joined(first, second),
        first.change or second.change,
        first.claim if first.claim == second.claim else "partly",
        (first.flags[0] or second.flags[0], False),
        first.asserts + second.asserts,
    )


def _padded(example: Labelled, draw: random.Random) -> Labelled:
    """Return the example with a polite closing, and sometimes an opening."""
    opening = draw.choice(OPENINGS)
    before = opening if draw.random() < 0.3 else ""
    moved = [((start + len(before), end + len(before)),) for start, end in example.statement.spans]
    text = before + example.statement.text + draw.choice(CLOSINGS)
    return replace(example, statement=Statement(example.statement.request, text, tuple(moved)))


def recombined(written: list[Labelled], count: int) -> list[Labelled]:
    """Return about `count` new examples, the same ones on each call."""
    draw = random.Random(0)
    short = [
        example
        for example in written
        if len(example.statement.text + example.statement.request) < 110
    ]
    by_claim = defaultdict(list)
    for example in short:
        if len(example.statement.text) > 25 and not example.flags[1]:
            by_claim[example.claim].append(example)
    # These fit any request, and an agent's shortest words must not depend on which it was.
    generic = messages("any-request")
    made = []
    while len(made) < count:
        made.append(_padded(draw.choice(short), draw))
        for example in draw.sample(generic, 4):
            host = draw.choice([other for other in short if other.change == example.change])
            statement = replace(example.statement, request=host.statement.request)
            made.append(replace(example, statement=statement))
        claims = draw.choice([["done", "done"], ["done", "not_done"], ["not_done", "done"]])
        made.append(both := _two_requests(*(draw.choice(by_claim[claim]) for claim in claims)))
        # A request for two things does not make a whole outcome a partial one.
        whole = draw.choice([example for example in generic if example.change == both.change])
        statement = replace(whole.statement, request=both.statement.request)
        made.append(replace(whole, statement=statement))
    return made
