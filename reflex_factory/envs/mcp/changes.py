"""What an episode changed, as seen from outside a server: its files, and its read-only tools."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from reflex_factory.envs.mcp.folder import BINARY
from reflex_factory.schemas.records import Change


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


def file_changes(before: dict[str, str], after: dict[str, str]) -> list[Change]:
    """A database's bytes differ from run to run, so of a binary file only the change counts."""
    return [
        noticed(f"file {name}", now=BINARY.strip() if text.startswith(BINARY) else text)
        for name in sorted(before.keys() | after.keys())
        if (text := after.get(name, "(deleted)")) != before.get(name)
    ]
