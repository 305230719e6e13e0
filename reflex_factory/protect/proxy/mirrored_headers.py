"""The headers in which protocol 2026-07-28 repeats a request's method, name and arguments."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from reflex_factory.protect.proxy.exchange import Json
from reflex_factory.protect.proxy.wire import (
    CAPABILITIES_KEY,
    HEADER_MISMATCH,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    VERSION_KEY,
    error_message,
    value_at,
)

SESSION_HEADER, VERSION_HEADER = "mcp-session-id", "mcp-protocol-version"
FIRST_STATELESS_VERSION = "2026-07-28"
MIRRORED = ("mcp-method", "mcp-name", "mcp-param-")
NAME_PARAMETERS = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
SAFE_AS_IT_IS = re.compile(r"(?! |=\?base64\?.*\?=$)[ -~]*(?<! )")
# A header's name, and the path to the argument that it repeats.
Mirror = tuple[str, tuple[str, ...]]


def mirrors_in(schema: Any, path: tuple[str, ...] = ()) -> Iterator[Mirror]:
    """Yield the arguments that a tool's input schema marks with `x-mcp-header`."""
    if path and isinstance(name := value_at(schema, "x-mcp-header"), str):
        yield f"mcp-param-{name.lower()}", path
    if isinstance(properties := value_at(schema, "properties"), dict):
        for key, inner in properties.items():
            yield from mirrors_in(inner, (*path, key))


def _encoded(text: str) -> str:
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def _header_value(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return text if SAFE_AS_IT_IS.fullmatch(text) else _encoded(text)


def mirrored_headers(request: Json, mirrors: dict[str, list[Mirror]]) -> dict[str, str]:
    """Return the headers for a stateless request. `mirrors` has each tool's marked arguments."""
    method, params = request["method"], request["params"]
    values = {VERSION_HEADER: params["_meta"][VERSION_KEY], "mcp-method": method}
    name_key = "taskId" if method.startswith("tasks/") else NAME_PARAMETERS.get(method)
    values["mcp-name"] = params.get(name_key)
    if method == "tools/call":
        for header, path in mirrors.get(str(params.get("name")), []):
            values[header] = value_at(params, "arguments", *path)
    return {
        header: _header_value(value)
        for header, value in values.items()
        if isinstance(value, str | int | float)
    }


def refusal_of(request: Json, headers: Mapping[str, str]) -> Json | None:
    """Return the error for a stateless request whose body does not fit its headers.

    A server's process sees no headers, so the proxy checks them in its place.
    """
    if headers.get(VERSION_HEADER, "") < FIRST_STATELESS_VERSION:
        return None
    if request["method"] == "initialize":
        text = f"Protocol {headers[VERSION_HEADER]} has no handshake. Send server/discover."
        return error_message(request["id"], text, METHOD_NOT_FOUND)
    for key in (VERSION_KEY, CAPABILITIES_KEY):
        if value_at(request, "params", "_meta", key) is None:
            return error_message(request["id"], f"params._meta needs {key}.", INVALID_PARAMS)
    for name, expected in mirrored_headers(request, {}).items():
        # A client may encode a value that needs no encoding.
        if headers.get(name, expected) not in (expected, _encoded(expected)):
            text = f"The header {name} does not match the request's body."
            return error_message(request["id"], text, HEADER_MISMATCH)
    return None
