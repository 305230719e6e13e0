"""Finds the argument that takes an idempotency key, and fills it in."""

import re
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from reflex_factory.protect.calls import Json
from reflex_factory.protect.tools import Tool
from reflex_factory.schemas.trait_rules import name_words

Route = tuple[str, ...]
KEY_NAME = re.compile(r"x?(idempotency|idempotence|idempotent|dedup(e|lication)?)(key|token|id)")
# These can also name a record, so the description must confirm them.
POSSIBLE_KEY_NAME = re.compile(r"(client)?(request)?(key|token|id)|nonce")
DESCRIBES_KEY = re.compile(r"idempoten|de-?dup", re.IGNORECASE)
# APIs forget a key after about a day.
KEY_SECONDS = 23 * 3600
SHORTEST_KEY = 16


def _is_key(name: str, schema: Any) -> bool:
    """Return whether an argument takes an idempotency key, by its name or description."""
    plain = "".join(name_words(name))
    description = str(schema.get("description", "")) if isinstance(schema, dict) else ""
    return bool(
        KEY_NAME.fullmatch(plain)
        or (POSSIBLE_KEY_NAME.fullmatch(plain) and DESCRIBES_KEY.search(description))
    )


def key_argument(tool: Tool, arguments: Json) -> tuple[Route, Json] | None:
    """Return the route and schema of the key: an argument, or a field of an object argument."""
    places: list[tuple[Route, Any]] = [((name,), part) for name, part in tool.properties.items()]
    for (name,), part in list(places):
        if isinstance(part, dict) and isinstance(arguments.get(name), dict):
            places += [((name, key), inner) for key, inner in part.get("properties", {}).items()]
    named = tool.traits.idempotency_key
    for route, schema in places:
        if ".".join(route) == named if named else _is_key(route[-1], schema):
            return route, schema if isinstance(schema, dict) else {}
    return None


def new_key(write_id: str, schema: Json) -> str | None:
    """Return a key that the schema accepts, or None if it wants a form that we cannot make."""
    key = uuid5(NAMESPACE_OID, write_id)
    types = schema.get("type", "string")
    for form in (str(key), key.hex[: schema.get("maxLength")]):
        fits = max(SHORTEST_KEY, schema.get("minLength", 0)) <= len(form)
        fits = fits and len(form) <= schema.get("maxLength", len(form))
        if "string" in types and fits and re.search(schema.get("pattern", ""), form):
            return form
    return None


def key_in(arguments: Json, route: Route) -> Any:
    holder = arguments[route[0]] if len(route) > 1 else arguments
    return holder.get(route[-1]) or None


def with_key(arguments: Json, route: Route, key: Any) -> Json:
    value = with_key(arguments[route[0]], route[1:], key) if len(route) > 1 else key
    return arguments | {route[0]: value}
