"""Compares calls and changes of state by value."""

import json
import posixpath
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from reflex_factory.schemas.messages import ROOT, ToolCall
from reflex_factory.schemas.records import Change, Difference
from reflex_factory.store.hashing import digest
from reflex_factory.verdicts.facts.mentions import plain

Effects = Counter[Any]


def _one_spelling(text: str) -> str:
    """/workspace/a/b, ./a//b and a/b/ are one path."""
    if "/" not in text or "://" in text or "\n" in text:
        return text
    if f"{text}/".startswith(f"{ROOT}/"):
        text = f".{text.removeprefix(ROOT)}"
    return text if " " in text and not text.startswith("./") else posixpath.normpath(text)


def comparable(value: Any) -> Any:
    """Case, a closing full stop and the order of an object's keys do not make a value wrong."""
    if isinstance(value, dict):
        return frozenset((key, comparable(each)) for key, each in value.items())
    if isinstance(value, list):
        return tuple(map(comparable, value))
    if not isinstance(value, str):
        return value
    if value.startswith(("{", "[")):
        try:
            return plain(json.dumps(json.loads(value), sort_keys=True, ensure_ascii=False))
        except (ValueError, RecursionError):
            pass
    return plain(_one_spelling(value)).rstrip(".")


def same_call(first: ToolCall | None, second: ToolCall) -> bool:
    return (
        first is not None
        and first.name == second.name
        and comparable(first.arguments) == comparable(second.arguments)
    )


def effects_of(changes: list[Change], ignored: Collection[str]) -> Effects:
    """`ignored` holds `column` and `table.column` names."""
    effects: Effects = Counter()
    for change in changes:
        values = frozenset(
            (column, comparable(value))
            for column, value in change.values.items()
            if column not in ignored and f"{change.table}.{column}" not in ignored
        )
        if change.operation == "update":
            effects.update((change.table, change.row, value) for value in values)
        elif change.operation == "insert":
            effects[change.table, values] += 1
        else:
            effects[change.table, change.row] += 1
    return effects


def differences(
    wanted: list[Change], made: list[Change], ignored: Collection[str]
) -> list[Difference]:
    def marked(changes: list[Change], others: list[Change]) -> Iterator[tuple[Change, bool]]:
        unclaimed = effects_of(others, ignored)
        for change in changes:
            effects = effects_of([change], ignored)
            # A BLOB cannot be stored as JSON.
            values = {
                name: repr(each) if isinstance(each, bytes) else each
                for name, each in change.values.items()
            }
            # Counter's own operators walk the larger side, once for each change.
            found = all(unclaimed[effect] >= count for effect, count in effects.items())
            yield change.model_copy(update={"values": values}), found
            unclaimed.subtract(effects)

    missing = [each for each, found in marked(wanted, made) if not found]
    return [
        Difference(change=each, mark="wanted" if found else "unwanted")
        for each, found in marked(made, wanted)
    ] + [Difference(change=each, mark="missing") for each in missing]


def state_hash(effects: Effects) -> str:
    def text(part: Any) -> str:
        if isinstance(part, frozenset):
            return str(sorted(map(text, part)))
        return str([*map(text, part)] if isinstance(part, tuple) else part)

    return digest(sorted(map(text, effects.elements())))[:12]
