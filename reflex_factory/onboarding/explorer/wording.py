"""Words a task's instruction from its tools' names and descriptions, without a model."""

import re

from reflex_factory.onboarding.explorer.vocabulary import (
    effect_of_verb,
    stem,
    words,
    words_from_verb,
)
from reflex_factory.schemas.messages import ToolSpec
from reflex_factory.schemas.placeholders import literal

LONGEST_DESCRIPTION = 90


def spoken(key: str) -> str:
    """Return a name as separate words, such as "order id" for orderId."""
    return " ".join(words(key)) or key


def actions(tool: ToolSpec, *, reads: bool) -> tuple[str, str]:
    """Return two ways to ask for a tool's work, one from its name and one from its description.

    They are the same if only one of the two is usable.
    """
    named = " ".join(words_from_verb(tool.name))
    if not named:
        named = f"get the {spoken(tool.name)}" if reads else spoken(tool.name)
    sentence = re.split(r"(?<=\w)\.(?:\s|$)|\n", tool.description.strip())[0]
    verb, _, rest = sentence.partition(" ")
    verb = stem(verb.lower())
    is_verb = (
        effect_of_verb(verb) != "unknown" or [verb] == words(tool.name)[:1] == words(named)[:1]
    )
    usable = rest and len(sentence) <= LONGEST_DESCRIPTION and is_verb
    described = literal(f"{verb} {rest}") if usable else None
    # The verb of git_add says too little by itself.
    if " " not in named:
        named = described or spoken(tool.name)
    return named, described or named


def request(action: str, details: list[str]) -> str:
    """Join an action and its details, as in "rent a bike, with the id 3 and the days 2"."""
    listed = " and ".join(filter(None, [", ".join(details[:-1]), *details[-1:]]))
    return f"{action}, with {listed}" if details else action


def instruction(requests: list[str], question: str) -> str:
    """Join the requests of a walk and its closing question into one instruction."""
    text = ". Then ".join(requests)
    return f"{text[0].upper()}{text[1:]}. {question}".strip()
