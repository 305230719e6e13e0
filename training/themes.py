"""Moves a sibling set to another subject, by swapping its nouns and the prefixes of its ids.

A workspace has few writes, and a small model learns their words in place of their pattern.
"""

import random
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from reflex_factory.reflection.reasons import sentences
from reflex_factory.schemas.messages import Message, Record
from reflex_factory.schemas.records import Row
from reflex_factory.store.hashing import digest
from reflex_factory.store.user_files import read_yaml
from reflex_factory.training.surface import verbs

WORD = re.compile(r"[A-Z]{1,4}(?=-\d)|[A-Z]?[a-z]{3,}")
JSON_KEY = re.compile(r'"(\w+)":')


class _Themes(Record):
    nouns: str
    kept: str


@cache
def _themes() -> _Themes:
    return read_yaml(Path(__file__).with_name("themes.yaml"), _Themes)


def nouns() -> list[str]:
    return _themes().nouns.split()


def _stem(word: str) -> str:
    return re.sub(r"(?<=..[^su])s$", "", word.lower())


def _stems(text: str) -> list[str]:
    return [_stem(word) for word in WORD.findall(text) if not word.isupper()]


def _kept(rows: list[Row]) -> set[str]:
    """An error must go on meaning what it did. Tools that it names change with the rest."""
    errors = " ".join(each.content for row in rows for each in row.messages if each.error)
    for tool in rows[0].tools:
        errors = errors.replace(tool.name, "")
    return set(_stems(" ".join([_themes().kept, *verbs(), *sentences(), errors])))


def _own_words(rows: list[Row]) -> Iterator[str]:
    for tool in rows[0].tools:
        # The first is a verb, as a rule.
        yield from _stems(tool.name)[1:]
        yield from _stems(" ".join(tool.parameters.get("properties", {})))
    for result in (each for row in rows for each in row.messages if each.role == "tool"):
        yield from _stems(" ".join(JSON_KEY.findall("" if result.error else result.content)))


class _Theme:
    def __init__(self, rows: list[Row], seed: int) -> None:
        self._key = seed, rows[0].task_id, "theme"
        used = set(_stems(" ".join(row.model_dump_json() for row in rows)))
        free = [each for each in nouns() if each not in used]
        random.Random(digest(*self._key)).shuffle(free)
        own = sorted(set(_own_words(rows)) - _kept(rows))
        self._nouns = dict(zip(own, free, strict=False))

    def _word(self, match: re.Match[str]) -> str:
        if (word := match[0]).isupper():
            draw = random.Random(digest(*self._key, word))
            return "".join(draw.choices(ascii_uppercase, k=draw.randint(2, 3)))
        if (noun := self._nouns.get(_stem(word))) is None:
            return word
        return (noun if word.islower() else noun.capitalize()) + word[len(_stem(word)) :]

    def applied(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.applied(key): self.applied(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.applied, value))
        return WORD.sub(self._word, value) if isinstance(value, str) else value

    def on(self, record: Any, *fields: str) -> Any:
        return record.model_copy(update={f: self.applied(getattr(record, f)) for f in fields})

    def on_message(self, message: Message) -> Message:
        parts = {
            "content": self.applied(message.content),
            "tool_calls": [self.on(each, "name", "arguments") for each in message.tool_calls],
            "fault": message.fault and self.on(message.fault, "argument", "replacement"),
        }
        return message.model_copy(update=parts)


def with_other_theme(rows: list[Row], seed: int) -> list[Row]:
    """`rows` have the same task and the same tools."""
    theme = _Theme(rows, seed)
    tools = [theme.on(each, "name", "description", "parameters") for each in rows[0].tools]
    return [
        row.model_copy(update={"tools": tools, "messages": [*map(theme.on_message, row.messages)]})
        for row in rows
    ]
