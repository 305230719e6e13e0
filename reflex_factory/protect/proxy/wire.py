"""Reads and edits JSON-RPC lines, keeping every byte that an edit does not concern."""

import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any
from uuid import uuid4

from reflex_factory.protect.proxy.exchange import Delivery, Json, Reply

LONGEST_LINE = 1 << 30
CHUNK_BYTES = 1 << 20
CANCELLED = "notifications/cancelled"
INITIALIZED = "notifications/initialized"
PROGRESS = "notifications/progress"
TOOLS_CHANGED = "notifications/tools/list_changed"
LISTEN = "subscriptions/listen"
META_PREFIX = "io.modelcontextprotocol/"
VERSION_KEY = f"{META_PREFIX}protocolVersion"
CAPABILITIES_KEY = f"{META_PREFIX}clientCapabilities"
SUBSCRIPTION_KEY = f"{META_PREFIX}subscriptionId"
CONNECTION_ERROR, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32000, -32601, -32602, -32603
HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION = -32020, -32021, -32022
URL_ELICITATION_REQUIRED = -32042
# The HTTP status that protocol 2026-07-28 gives to these errors.
STATUS_OF_ERROR = {
    HEADER_MISMATCH: 400,
    MISSING_CAPABILITY: 400,
    UNSUPPORTED_VERSION: 400,
    METHOD_NOT_FOUND: 404,
}
OWN_PREFIX = "reflex-factory-"
_MEMBER_NAME = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*")\s*:\s*')


def own_id() -> str:
    """Return an id that nobody else uses or can guess."""
    return OWN_PREFIX + uuid4().hex


def as_line(message: Json) -> bytes:
    return json.dumps(message).encode() + b"\n"


def one_line(body: bytes) -> bytes:
    """Return the JSON text on one line. In JSON a line break is only ever layout."""
    return body.replace(b"\r", b" ").replace(b"\n", b" ").rstrip() + b"\n"


def json_value(line: bytes) -> Any:
    """Return the value on this line, or None if it is not JSON."""
    try:
        return json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None


def parsed(line: bytes) -> Json:
    """Return the JSON object on this line, or an empty one if it holds anything else."""
    message = json_value(line)
    return message if isinstance(message, dict) else {}


def value_at(tree: Any, *path: str) -> Any:
    """Return the value under these nested keys, or None if the tree has another shape."""
    for key in path:
        if not isinstance(tree, dict):
            return None
        tree = tree.get(key)
    return tree


def is_request(message: Json) -> bool:
    return "id" in message and isinstance(message.get("method"), str)


def is_reply(message: Json) -> bool:
    return "method" not in message and ("result" in message or "error" in message)


def is_stateless(request: Json) -> bool:
    """Return whether a request names its own protocol version, as they do since 2026-07-28."""
    version = value_at(request, "params", "_meta", VERSION_KEY)
    return version is not None and request.get("method") != "initialize"


def rpc(**members: Any) -> Json:
    return {"jsonrpc": "2.0", **members}


def error_message(request_id: object, text: str, code: int = CONNECTION_ERROR) -> Json:
    return rpc(id=request_id, error={"code": code, "message": text})


def failure(request: Json, delivery: Delivery, text: str) -> Reply:
    """Return the reply that stands in for one that the server did not give."""
    return Reply(error_message(request.get("id"), text), delivery=delivery)


def with_member(line: bytes, path: Sequence[str], value: Any) -> bytes:
    """Return the line with one existing member replaced.

    Writing the parsed message out again would round long decimals in a tool's arguments.
    """
    text, decoder = line.decode("utf-8-sig"), json.JSONDecoder()
    start = end = 0
    for key in path:
        position = start
        while name := _MEMBER_NAME.match(text, position):
            _, position = decoder.raw_decode(text, name.end())
            if json.loads(name[1]) == key:
                start, end = name.end(), position
    return (text[:start] + json.dumps(value) + text[end:]).encode()


async def read_lines(read: Callable[[int], Awaitable[bytes]]) -> AsyncIterator[bytes]:
    """Yield lines of any length, without reading ahead as a stream with a high limit would.

    A line past `LONGEST_LINE` is cut off, and so counts as one that cannot be parsed.
    """
    pending = bytearray()
    while chunk := await read(CHUNK_BYTES):
        start = 0
        while end := chunk.find(b"\n", start) + 1:
            pending += chunk[start:end]
            start = end
            yield _emptied(pending)
        if len(pending) < LONGEST_LINE:
            pending += chunk[start:]
    if pending:
        yield _emptied(pending)


def _emptied(buffer: bytearray) -> bytes:
    content = bytes(buffer)
    buffer.clear()
    return content
