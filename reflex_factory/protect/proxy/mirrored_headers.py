"""The headers in which protocol 2026-07-28 repeats a request's method, name and arguments."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

from reflex_factory.protect.proxy.exchange import Json
from reflex_factory.protect.proxy.wire import VERSION_KEY, value_at

SESSION_HEADER, VERSION_HEADER = "mcp-session-id", "mcp-protocol-version"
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


def _header_value(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    if SAFE_AS_IT_IS.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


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
