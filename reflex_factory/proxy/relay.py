"""Relays JSON-RPC lines between standard input and a server's process.

A line that no fault and no guard has changed goes on as the very bytes that came in.
"""

import asyncio
import json
import os
import shutil
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from reflex_factory.envs.mcp.settings import SUPERVISOR
from reflex_factory.faults.kind import kind_named
from reflex_factory.processes import stop_tree
from reflex_factory.proxy.interception import Interception
from reflex_factory.proxy.replies import Json, as_line
from reflex_factory.proxy.transcript import Transcript
from reflex_factory.proxy.upstream import Upstream
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.guard_rules import Rules
from reflex_factory.schemas.records import Variant

LONGEST_LINE = 1 << 30
GRACE_SECONDS = 5
LIST_CHANGED = b'{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}\n'


def _parsed(line: bytes) -> Json:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def _is_tool_call(message: Json) -> bool:
    params = message.get("params")
    return (
        message.get("method") == "tools/call"
        and "id" in message
        and isinstance(params, dict)
        and isinstance(params.get("name"), str)
        and isinstance(params.get("arguments") or {}, dict)
    )


class Relay:
    def __init__(
        self,
        variant: Variant | None,
        rules: Rules | None,
        read_only: Sequence[str],
        transcript: Transcript | None,
    ) -> None:
        self._upstream = Upstream(self._to_server, read_only)
        self._interception = (
            Interception(self._upstream, variant, rules) if variant or rules else None
        )
        self._transcript = transcript
        self._listings: set[str] = set()
        self._calls: dict[str, asyncio.Task[None]] = {}

    def _to_server(self, line: bytes) -> None:
        assert self._server.stdin
        self._server.stdin.write(line)

    def _record(self, sender: str, line: bytes, **notes: Any) -> None:
        if self._transcript and (message := _parsed(line)):
            try:
                self._transcript.add(sender, message, **notes)
            except (OSError, RecursionError) as error:
                # The agent matters more than the record of it.
                print(f"A message was left out of the transcript: {error}", file=sys.stderr)

    def _to_client(self, line: bytes, **notes: Any) -> None:
        self._record("server", line, **notes)
        with suppress(BrokenPipeError):
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()

    def _from_client(self, line: bytes) -> None:
        self._record("client", line)
        message = _parsed(line) if self._interception else {}
        key = repr(message.get("id"))
        if self._interception and _is_tool_call(message):
            self._calls[key] = asyncio.create_task(self._answer(self._interception, message))
            self._calls[key].add_done_callback(lambda _: self._calls.pop(key, None))
            return
        if message.get("method") == "tools/list":
            self._listings.add(key)
        self._to_server(line)

    async def _answer(self, interception: Interception, request: Json) -> None:
        try:
            line, notes = await interception.answer(request)
        except Exception as error:  # A reply of an unexpected shape must not hang the client.
            cause = f"reflex-factory proxy: {type(error).__name__}: {error}"
            problem = {"code": -32603, "message": cause}
            line, notes = as_line({"jsonrpc": "2.0", "id": request["id"], "error": problem}), {}
        self._to_client(line, **notes)
        if (fault := notes.get("fault")) and kind_named(fault["kind"]).changes_tools:
            self._to_client(LIST_CHANGED)

    def _from_server(self, line: bytes) -> None:
        message = _parsed(line) if self._interception else {}
        key = None if "method" in message else repr(message.get("id"))
        if key in self._upstream.waiting:
            self._upstream.waiting.pop(key).set_result(line)
            return
        if self._interception and key in self._listings:
            self._listings.remove(key)
            with suppress(KeyError, TypeError, AttributeError):
                result = message["result"]
                if (tools := self._interception.listing(result["tools"])) != result["tools"]:
                    line = as_line(message | {"result": result | {"tools": tools}})
        self._to_client(line)

    async def _serve_client(self) -> None:
        loop, closed = asyncio.get_running_loop(), asyncio.Event()

        def read() -> None:
            # Not sys.stdin, whose lock a blocked thread would still hold at exit.
            with suppress(RuntimeError), open(0, "rb", closefd=False) as lines:
                for line in lines:
                    loop.call_soon_threadsafe(self._from_client, line)
                loop.call_soon_threadsafe(closed.set)

        threading.Thread(target=read, daemon=True).start()
        await closed.wait()
        if self._calls:
            await asyncio.wait(self._calls.values(), timeout=GRACE_SECONDS)
        assert self._server.stdin
        self._server.stdin.close()
        await asyncio.sleep(GRACE_SECONDS)
        await asyncio.to_thread(stop_tree, self._server.pid, 0)

    async def run(self, command: list[str]) -> int:
        """Returns the server's exit status."""
        if (program := shutil.which(command[0])) is None:
            raise FactoryError(f"{command[0]} is not on PATH. Give the server's command after --.")
        supervised = [*SUPERVISOR, str(os.getpid())] if os.name == "posix" else []
        pipe = asyncio.subprocess.PIPE
        self._server = await asyncio.create_subprocess_exec(
            *supervised,
            program,
            *command[1:],
            stdin=pipe,
            stdout=pipe,
            limit=LONGEST_LINE,
            start_new_session=True,
        )
        client = asyncio.create_task(self._serve_client())
        assert self._server.stdout
        async for line in self._server.stdout:
            self._from_server(line)
        status = await self._server.wait()
        client.cancel()
        return status if status >= 0 else 128 - status
