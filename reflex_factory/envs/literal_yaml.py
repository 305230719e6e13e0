"""Keeps the values of tasks.yaml that YAML would change: 02134, 3.10, +4930123, 12e3 or a blank."""

from typing import Any

from reflex_factory.schemas.json_schema import types_of
from reflex_factory.store.user_files import Blank, Written


def _inner_schema(schema: Any, key: str | None) -> Any:
    """Return the schema of an object's field or, if `key` is None, of a list's items."""
    for branch in [schema, *schema.get("anyOf", [])] if isinstance(schema, dict) else []:
        found = branch.get("items") if key is None else branch.get("properties", {}).get(key)
        if found := found or (key and branch.get("additionalProperties")):
            return found
    return None


def typed_for_schema(value: Any, schema: Any = None) -> Any:
    """Return `value` with numbers where the schema wants them, and otherwise text as typed."""
    if isinstance(value, dict):
        return {
            key: typed_for_schema(item, _inner_schema(schema, key)) for key, item in value.items()
        }
    if isinstance(value, list):
        return [typed_for_schema(item, _inner_schema(schema, None)) for item in value]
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
    """Return `value` as a plain YAML parser would give it. Task ids and SQL checks go by this."""
    if isinstance(value, dict):
        return {key: as_yaml_reads(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(as_yaml_reads, value)]
    if isinstance(value, Written):
        return value.number
    return None if isinstance(value, Blank) else value


def needs_schema(value: Any) -> bool:
    """Return whether `value` holds a number or a blank whose meaning depends on a tool's schema."""
    if isinstance(value, dict | list):
        return any(map(needs_schema, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Written | Blank)
