"""What an episode changed, as seen from outside a server: its files, and its read-only tools."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from reflex_factory.envs.mcp.folder import Files
from reflex_factory.envs.mcp.sqlite_file import NO_DATABASE, Database, database_changes
from reflex_factory.schemas.messages import ToolCall
from reflex_factory.schemas.records import Change

FILE = "file "
CONTENT = "now"


def noticed(where: str, **values: Any) -> Change:
    return Change(table=where, operation="insert", row=0, values=values)


def _leaves(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(each, f"{path}{key}: ")
    else:
        for each in value if isinstance(value, list) else [value]:
            yield path + json.dumps(each, sort_keys=True, ensure_ascii=False)


def _parts(text: str) -> Counter[str]:
    """Fields and list items, or else lines. Their order does not count."""
    try:
        return Counter(_leaves(json.loads(text), ""))
    except (ValueError, RecursionError):
        return Counter(line.strip() for line in text.splitlines() if line.strip())


def result_changes(check: str, before: str, after: str) -> list[Change]:
    old, new = _parts(before), _parts(after)
    added = [noticed(check, added=part) for part in sorted((new - old).elements())]
    return added + [noticed(check, removed=part) for part in sorted((old - new).elements())]


def file_changes(before: Files, after: Files, steady: Callable[[str], str]) -> list[Change]:
    """`steady` takes out of a text what belongs to this run alone."""
    changes = []
    for name in sorted(before.keys() | after.keys(), key=steady):
        old, new = before.get(name), after.get(name, "(deleted)")
        if isinstance(new, Database):
            start = old if isinstance(old, Database) else NO_DATABASE
            rows = database_changes(steady(name), start, new, steady)
            changes += rows
            # SQLite makes an empty file on opening, and fills it with the first table.
            if isinstance(old, Database) or old == "" or (old is None and rows):
                continue
            new = "(database)"
        if new != old and (not isinstance(old, str) or steady(new) != steady(old)):
            changes.append(noticed(FILE + steady(name), **{CONTENT: steady(new)}))
    return changes


def _by_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _by_value(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return list(map(_by_value, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def call_change(call: ToolCall) -> Change:
    """A write as its own effect. The order of keys does not count, nor 4 against 4.0."""
    arguments = _by_value(call.arguments)
    return noticed(call.name, **{f"with {key}": str(value) for key, value in arguments.items()})
