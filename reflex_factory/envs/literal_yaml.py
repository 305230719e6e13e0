"""Values of tasks.yaml that YAML would change: 02134, 3.10, +4930123, 12e3, or nothing at all."""

from typing import Any

from reflex_factory.schemas.json_schema import types_of
from reflex_factory.store.user_files import Blank, Written


def _inner(schema: Any, key: str | None) -> Any:
    """Of an object's field or, with None, of a list's items."""
    for each in [schema, *schema.get("anyOf", [])] if isinstance(schema, dict) else []:
        found = each.get("items") if key is None else each.get("properties", {}).get(key)
        if found := found or (key and each.get("additionalProperties")):
            return found
    return None


def settled(value: Any, schema: Any = None) -> Any:
    """A number where the tool wants one, and otherwise the text as it was typed."""
    if isinstance(value, dict):
        return {key: settled(each, _inner(schema, key)) for key, each in value.items()}
    if isinstance(value, list):
        return [settled(each, _inner(schema, None)) for each in value]
    types = types_of(schema)
    if isinstance(value, Blank):
        return None if "null" in types else value.refuse()
    if not isinstance(value, Written):
        return value
    if "string" in types or not types:
        return str(value)
    number = value.number
    return int(number) if "number" not in types and float(number).is_integer() else number


def as_yaml_reads(value: Any) -> Any:
    """Task ids and SQL checks go by this."""
    if isinstance(value, dict):
        return {key: as_yaml_reads(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(as_yaml_reads, value)]
    return (
        value.number if isinstance(value, Written) else None if isinstance(value, Blank) else value
    )


def has_written(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, Written | Blank) or any(map(has_written, inner))
