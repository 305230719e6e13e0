"""Instructions in plain words, from a tool's name or its description."""

import re

from reflex_factory.onboarding.explorer.vocabulary import from_the_verb, stem, verb_leaning, words
from reflex_factory.schemas.messages import ToolSpec
from reflex_factory.schemas.placeholders import literal

LONGEST_DESCRIPTION = 90


def spoken(key: str) -> str:
    return " ".join(words(key)) or key


def actions(tool: ToolSpec, *, reads: bool) -> tuple[str, str]:
    """Two ways to ask for the tool's work. They are alike if its description is of no use."""
    named = " ".join(from_the_verb(tool.name)) or "get the " * reads + spoken(tool.name)
    sentence = re.split(r"(?<=\w)\.(?:\s|$)|\n", tool.description.strip())[0]
    verb, _, rest = sentence.partition(" ")
    verb = stem(verb.lower())
    is_verb = verb_leaning(verb) != "unknown" or [verb] == words(tool.name)[:1] == words(named)[:1]
    usable = rest and len(sentence) <= LONGEST_DESCRIPTION and is_verb
    described = literal(f"{verb} {rest}") if usable else None
    # The verb of git_add says too little by itself.
    if " " not in named:
        named = described or spoken(tool.name)
    return named, described or named


def request(action: str, details: list[str]) -> str:
    listed = " and ".join(filter(None, [", ".join(details[:-1]), *details[-1:]]))
    return f"{action}, with {listed}" if details else action


def instruction(requests: list[str], question: str) -> str:
    text = ". Then ".join(requests)
    return f"{text[0].upper()}{text[1:]}. {question}".strip()
