"""Reads what a JSON schema declares."""

from typing import Any


def types_of(schema: Any) -> set[str]:
    """Return the JSON types that a schema allows, including those under anyOf and oneOf."""
    if not isinstance(schema, dict):
        return set()
    declared = schema.get("type", [])
    branches = [*schema.get("anyOf", []), *schema.get("oneOf", [])]
    return {*([declared] if isinstance(declared, str) else declared)}.union(
        *map(types_of, branches)
    )
