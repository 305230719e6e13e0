"""Finds what an episode changed from outside its server: in files, and in the results of reads."""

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


def observed_change(where: str, **values: Any) -> Change:
    """Return a change that is not a table's row, such as a file's new content."""
    return Change(table=where, operation="insert", row=0, values=values)


def _leaves(value: Any, path: str) -> Iterator[str]:
    """Yield a line for each field and list item of a JSON value, after the keys that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{path}{key}: ")
    else:
        for item in value if isinstance(value, list) else [value]:
            yield path + json.dumps(item, sort_keys=True, ensure_ascii=False)


def _parts(text: str) -> Counter[str]:
    """Count a result's fields and list items, or its lines if it is not JSON, in any order."""
    try:
        return Counter(_leaves(json.loads(text), ""))
    except (ValueError, RecursionError):
        return Counter(line.strip() for line in text.splitlines() if line.strip())


def result_changes(check: str, before: str, after: str) -> list[Change]:
    """Return the parts that were added to, and removed from, the result of a read-only call."""
    old, new = _parts(before), _parts(after)
    added = [observed_change(check, added=part) for part in sorted((new - old).elements())]
    return added + [observed_change(check, removed=part) for part in sorted((old - new).elements())]


def file_changes(before: Files, after: Files, steady: Callable[[str], str]) -> list[Change]:
    """Return the files that differ, and for a SQLite file the rows that do.

    `steady` takes out of a text what belongs to this run alone, such as fresh ids and times.
    """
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
            changes.append(observed_change(FILE + steady(name), **{CONTENT: steady(new)}))
    return changes


def _by_value(value: Any) -> Any:
    """Return a JSON value with its keys sorted, and with whole floats as integers."""
    if isinstance(value, dict):
        return {key: _by_value(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return list(map(_by_value, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def call_change(call: ToolCall) -> Change:
    """Return a change that stands for a write whose effect cannot be seen.

    The order of its keys does not count, nor does 4 against 4.0.
    """
    arguments = _by_value(call.arguments)
    return observed_change(
        call.name, **{f"with {key}": str(value) for key, value in arguments.items()}
    )
