"""What the words of a name suggest, and made-up values that suit it."""

import re
from functools import cache
from pathlib import Path
from random import Random
from typing import Literal

from reflex_factory.schemas.messages import Record, ToolSpec
from reflex_factory.store.user_files import read_yaml

Leaning = Literal["reads", "unknown", "writes", "removes"]
LEANINGS: tuple[Leaning, ...] = ("reads", "unknown", "writes", "removes")


class _MadeUp(Record):
    words: set[str]
    values: list[str]


class _Vocabulary(Record):
    reading_verbs: set[str]
    writing_verbs: set[str]
    removing_verbs: set[str]
    overwriting_verbs: set[str]
    sending_verbs: set[str]
    reading_nouns: set[str]
    references: set[str]
    wrappers: set[str]
    made_up: list[_MadeUp]
    stock: list[str]


@cache
def vocabulary() -> _Vocabulary:
    return read_yaml(Path(__file__).with_name("vocabulary.yaml"), _Vocabulary)


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name).lower())


def stem(word: str) -> str:
    """Without the s of a plural, or of a verb's third person."""
    return re.sub(r"ies$", "y", re.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<![sui])(?<!ie)s$", "", word))


def stems(name: str) -> list[str]:
    return [stem(word) for word in words(name)]


def verb_leaning(word: str) -> Leaning:
    known = vocabulary()
    if word in known.removing_verbs:
        return "removes"
    if word in known.writing_verbs or word in known.sending_verbs:
        return "writes"
    return "reads" if word in known.reading_verbs else "unknown"


def from_the_verb(name: str) -> list[str]:
    """The name's words from its first verb on, or none."""
    parts = words(name)
    verbs = (at for at, word in enumerate(parts) if verb_leaning(word) != "unknown")
    return parts[next(verbs, len(parts)) :]


def leaning(tool: ToolSpec) -> Leaning:
    """Where the name and the description disagree, it is unknown."""
    parts = from_the_verb(tool.name)
    if parts[:2] in (["check", "in"], ["check", "out"]):
        return "writes"
    # As in get_or_create.
    verbs = parts[:1] + [word for at, word in enumerate(parts[1:]) if parts[at] in ("and", "or")]
    named: Leaning = max(map(verb_leaning, verbs), key=LEANINGS.index, default="unknown")
    described = verb_leaning(next(iter(stems(tool.description)), ""))
    if len(verbs) > 1 and named in ("writes", "removes"):
        return named
    if vocabulary().reading_nouns.intersection(words(tool.name)[-1:]) and described != "writes":
        named = "reads" if named == "reads" else "unknown"
    if "unknown" in (named, described):
        return described if named == "unknown" else named
    return named if (named == "reads") == (described == "reads") else "unknown"


def subject(tool: str) -> str:
    """What a tool is about: `order` for list_orders."""
    rest = from_the_verb(tool)[1:] or [w for w in words(tool) if verb_leaning(w) == "unknown"]
    return " ".join(stem(word) for word in rest if word not in ("all", "by", "for", "the"))


def is_reference(name: str) -> bool:
    parts = stems(name)
    return "new" not in parts and bool(vocabulary().references.intersection(parts))


def made_up_text(name: str, random: Random) -> str:
    known, parts = vocabulary(), set(stems(name))
    forms = next((each.values for each in known.made_up if each.words & parts), ["{word}"])
    pieces = {
        "word": lambda: random.choice(known.stock),
        "Word": lambda: random.choice(known.stock).capitalize(),
        "digit": lambda: str(random.randint(1, 9)),
        "day": lambda: str(random.randint(10, 28)),
    }
    return re.sub(r"\{(\w+)\}", lambda match: pieces[match[1]](), random.choice(forms))
