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

# A multiset with an entry for each inserted row, deleted row and updated cell.
Effects = Counter[Any]


def _normalized_path(text: str) -> str:
    """Return a path in one spelling, so that /workspace/a/b, ./a//b and a/b/ are equal."""
    if "/" not in text or "://" in text or "\n" in text:
        return text
    if f"{text}/".startswith(f"{ROOT}/"):
        text = f".{text.removeprefix(ROOT)}"
    return text if " " in text and not text.startswith("./") else posixpath.normpath(text)


def comparable(value: Any) -> Any:
    """Return a hashable form of a value that ignores case, a final full stop and key order."""
    if isinstance(value, dict):
        return frozenset((key, comparable(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(comparable, value))
    if not isinstance(value, str):
        return value
    if value.startswith(("{", "[")):
        try:
            return plain(json.dumps(json.loads(value), sort_keys=True, ensure_ascii=False))
        except (ValueError, RecursionError):
            pass
    return plain(_normalized_path(value)).rstrip(".")


def same_call(first: ToolCall | None, second: ToolCall) -> bool:
    """Return whether two calls name the same tool, with equivalent arguments."""
    return (
        first is not None
        and first.name == second.name
        and comparable(first.arguments) == comparable(second.arguments)
    )


def effects_of(changes: list[Change], ignored: Collection[str]) -> Effects:
    """Return the effects of changes, without the `column` and `table.column` names ignored."""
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
    """Return each change made, marked as wanted or unwanted, and then those that are missing."""

    def marked(changes: list[Change], others: list[Change]) -> Iterator[tuple[Change, bool]]:
        """Yield each change, and whether `others` has the same effects."""
        unclaimed = effects_of(others, ignored)
        for change in changes:
            effects = effects_of([change], ignored)
            # A BLOB cannot be stored as JSON.
            values = {
                name: repr(value) if isinstance(value, bytes) else value
                for name, value in change.values.items()
            }
            # Counter's own operators would walk all the other effects for each change.
            found = all(unclaimed[effect] >= count for effect, count in effects.items())
            yield change.model_copy(update={"values": values}), found
            unclaimed.subtract(effects)

    missing = [change for change, found in marked(wanted, made) if not found]
    return [
        Difference(change=change, mark="wanted" if found else "unwanted")
        for change, found in marked(made, wanted)
    ] + [Difference(change=change, mark="missing") for change in missing]


def state_hash(effects: Effects) -> str:
    """Return a short hash that is equal for equal effects, in whatever order."""

    def text(part: Any) -> str:
        if isinstance(part, frozenset):
            return str(sorted(map(text, part)))
        return str([*map(text, part)] if isinstance(part, tuple) else part)

    return digest(sorted(map(text, effects.elements())))[:12]
