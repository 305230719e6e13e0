"""Reads MCP transcripts, in which each connection's JSON-RPC messages make one run."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from reflex_factory.onboarding.logs.runs import Exchange, LoggedRun, as_arguments, as_text

MOST_OPEN = 16
MOST_PENDING = 1024


def rpc_in(record: dict[str, Any]) -> dict[str, Any] | None:
    """Return the JSON-RPC message that a record is, or has under `message`, or None."""
    holders = (record, record.get("message"))
    return next(
        (holder for holder in holders if isinstance(holder, dict) and holder.get("jsonrpc")), None
    )


@dataclass
class _Connection:
    run: LoggedRun
    # Clients that share a log may use one id at once. Replies are then matched in order.
    pending: dict[str, deque[dict[str, Any]]] = field(default_factory=dict)


class Transcripts:
    """Follows the connections in one file, and matches each tool call with its reply."""

    def __init__(self) -> None:
        self._open: dict[str, _Connection] = {}

    def add(
        self, where: str, record: dict[str, Any], message: dict[str, Any]
    ) -> Iterator[LoggedRun]:
        """Take the next message, and yield the runs, or parts of runs, that it ends."""
        name, method = str(record.get("connection")), message.get("method")
        known = self._open.get(name)
        if known and method == "initialize" and known.run.exchanges:
            yield self._open.pop(name).run
        if len(self._open) > MOST_OPEN and name not in self._open:
            yield self._open.pop(next(iter(self._open))).run
        connection = self._open.setdefault(name, _Connection(LoggedRun(where, "mcp")))
        key, result = repr(message.get("id")), message.get("result")
        if method == "tools/call":
            waiting = connection.pending.setdefault(key, deque(maxlen=MOST_OPEN))
            waiting.append(message.get("params") or {})
            if len(connection.pending) > MOST_PENDING:
                del connection.pending[next(iter(connection.pending))]
        elif isinstance(result, dict) and isinstance(result.get("tools"), list):
            hints = {tool["name"]: tool.get("annotations") or {} for tool in result["tools"]}
            connection.run.read_only |= {name for name in hints if hints[name].get("readOnlyHint")}
        elif not method and connection.pending.get(key) and record.get("from") != "client":
            self._reply(connection, key, message, tampered="fault" in record or "doubts" in record)
        if connection.run.full:
            yield connection.run
            connection.run = connection.run.next_part()

    def _reply(
        self, connection: _Connection, key: str, message: dict[str, Any], *, tampered: bool
    ) -> None:
        """Record a reply as the result of the oldest pending call that has its id."""
        result, error = message.get("result") or {}, message.get("error")
        if result.get("resultType") == "input_required":
            connection.pending[key].popleft()
        # The server's own requests have ids too; the replies to those are not a tool's.
        if not error and ("role" in result or not {"content", "structuredContent"} & set(result)):
            return
        call = connection.pending[key].popleft()
        if not connection.pending[key]:
            del connection.pending[key]
        if error:
            text = f"Error {error.get('code')}: {error.get('message')}"
        else:
            text = as_text(result.get("content") or result.get("structuredContent"))
        tool, arguments = str(call.get("name")), as_arguments(call.get("arguments"))
        flagged = bool(error or result.get("isError"))
        connection.run.add(Exchange(tool, arguments, text, flagged, tampered=tampered))

    def runs(self) -> Iterator[LoggedRun]:
        """Return the runs of the connections that are still open."""
        return (connection.run for connection in self._open.values())
