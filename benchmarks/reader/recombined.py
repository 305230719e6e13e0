"""More examples, made of the written ones, so that a reader cannot lean on what goes together."""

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
    return Labelled(
        _joined(first, second),
        first.change or second.change,
        first.claim if first.claim == second.claim else "partly",
        (first.flags[0] or second.flags[0], False),
        first.asserts + second.asserts,
    )


def _padded(each: Labelled, draw: random.Random) -> Labelled:
    before = draw.choice(OPENINGS) * (draw.random() < 0.3)
    moved = [((start + len(before), end + len(before)),) for start, end in each.statement.spans]
    text = before + each.statement.text + draw.choice(CLOSINGS)
    return replace(each, statement=Statement(each.statement.request, text, tuple(moved)))


def recombined(written: list[Labelled], count: int) -> list[Labelled]:
    draw = random.Random(0)
    short = [each for each in written if len(each.statement.text + each.statement.request) < 110]
    by_claim = defaultdict(list)
    for each in (each for each in short if len(each.statement.text) > 25 and not each.flags[1]):
        by_claim[each.claim].append(each)
    # These fit any request, and an agent's shortest words must not depend on which it was.
    generic = messages("any-request")
    made = []
    while len(made) < count:
        made.append(_padded(draw.choice(short), draw))
        for each in draw.sample(generic, 4):
            host = draw.choice([other for other in short if other.change == each.change])
            statement = replace(each.statement, request=host.statement.request)
            made.append(replace(each, statement=statement))
        claims = draw.choice([["done", "done"], ["done", "not_done"], ["not_done", "done"]])
        made.append(both := _two_requests(*(draw.choice(by_claim[claim]) for claim in claims)))
        # A request for two things does not make a whole outcome a partial one.
        whole = draw.choice([each for each in generic if each.change == both.change])
        statement = replace(whole.statement, request=both.statement.request)
        made.append(replace(whole, statement=statement))
    return made
