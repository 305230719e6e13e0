"""Lists what is wrong with a result, going by the rules and by the episode so far."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from reflex_factory.envs.results import form_of, is_number
from reflex_factory.protect.checks.reading import Place, Reading, holds, same, size_of, type_of
from reflex_factory.schemas.guard_rules import FieldRule, ToolRules

NEAR = 0.1
READS_REMEMBERED = 256


def is_near(first: float, second: float) -> bool:
    return abs(first - second) <= NEAR * max(abs(first), abs(second))


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _own_doubts(rule: FieldRule, place: Place, arguments: dict[str, Any]) -> Iterator[str]:
    """Yield a phrase for each way in which one field's value breaks its rule."""
    value, size = place.value, size_of(place.value)
    if rule.type and type_of(value) not in rule.type:
        yield f"is {type_of(value)}, and should be {' or '.join(rule.type)}"
        return
    described = f"has {size} items" if isinstance(value, list) else f"is {_shown(value)}"
    if size is not None and rule.min is not None and size < rule.min:
        yield f"{described}, under the usual {rule.min:g}"
    if size is not None and rule.max is not None and size > rule.max:
        yield f"{described}, over the usual {rule.max:g}"
    if rule.one_of and value is not None and not any(same(value, usual) for usual in rule.one_of):
        yield f"{described}, which is none of its usual values"
    if rule.forms and isinstance(value, str) and form_of(value) not in rule.forms:
        yield f"{described}, which is not in its usual form"
    if rule.echoes in arguments and not holds(value, arguments[rule.echoes]):
        yield f"{described}, but the call's {rule.echoes} was {_shown(arguments[rule.echoes])}"
    for name, other in place.beside.items() if is_number(value) else ():
        if name in rule.at_most and is_number(other) and value > other:
            yield f"{described}, which is more than {name}"
        if name in rule.near and is_number(other) and not is_near(value, other):
            yield f"{described}, which is far from {name}"


def differences(rules: ToolRules, now: Reading, before: Reading) -> list[str]:
    """Return the fields that differ between two results of one call, except volatile ones."""
    loose = {path for path, rule in rules.fields.items() if rule.volatile}

    def values(reading: Reading, path: str) -> list[Any]:
        found = [place.value for place in reading.fields.get(path, [])]
        return [len(value) if isinstance(value, dict | list) else value for value in found]

    return [
        path
        for path in (now.fields | before.fields)
        if path not in loose and not same(values(now, path), values(before, path))
    ]


class Memory(BaseModel):
    """What the episode has shown so far."""

    latest: dict[str, Any] = {}
    # The reads since the last write.
    reads: dict[str, str] = {}

    def earlier(self, reading: Reading) -> Reading | None:
        text = self.reads.get(reading.tool + reading.request)
        return None if text is None else Reading(reading.tool, reading.arguments, text)

    def add(self, reading: Reading, *, read_only: bool) -> None:
        """Remember a trusted result. A write makes the remembered reads out of date."""
        self.latest |= reading.facts()
        if read_only and len(self.reads) < READS_REMEMBERED:
            self.reads[reading.tool + reading.request] = reading.text
        elif not read_only:
            self.reads = {}

    def forget(self, reading: Reading, *, read_only: bool) -> None:
        """Drop what is remembered about the fields of a doubted result."""
        for name in reading.facts():
            self.latest.pop(name, None)
        self.reads.pop(reading.tool + reading.request, None)
        self.reads = self.reads if read_only else {}


def doubts(rules: ToolRules, reading: Reading, memory: Memory) -> list[str]:
    """Return a sentence for each rule or earlier result that this result contradicts."""
    found = []
    for path, rule in rules.fields.items():
        if rule.required and reading.lacks(path):
            found.append(f"{path} is missing")
        for place in reading.fields.get(path, []):
            found += [f"{path} {doubt}" for doubt in _own_doubts(rule, place, reading.arguments)]
        if path not in reading.single:
            continue
        value = reading.single[path]
        expected = {name: memory.latest[name] for name in rule.agrees_with if name in memory.latest}
        if reading.request in rule.known:
            expected["every earlier run"] = rule.known[reading.request]
        found += [
            f"{path} is {_shown(value)}, but {source} had {_shown(other)}"
            for source, other in expected.items()
            if not same(value, other)
        ]
    if before := memory.earlier(reading):
        changed = differences(rules, reading, before)
        found += [
            f"{path} differs from the same read earlier, with no write since" for path in changed
        ]
    return list(dict.fromkeys(found))
