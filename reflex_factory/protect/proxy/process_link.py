"""The way to a server that speaks on its standard input and output."""

import asyncio
import re
import shutil
import time
from collections.abc import Awaitable, Callable, Mapping

from reflex_factory.protect.proxy.calls import GRACE_SECONDS, Call, Link
from reflex_factory.protect.proxy.clients import Client, Head
from reflex_factory.protect.proxy.exchange import Json, Reply
from reflex_factory.protect.proxy.wire import (
    CANCELLED,
    CHUNK_BYTES,
    LISTEN,
    OWN_PREFIX,
    PROGRESS,
    SUBSCRIPTION_KEY,
    TOOLS_CHANGED,
    is_reply,
    json_value,
    parsed,
    read_lines,
    value_at,
)
from reflex_factory.runtime.processes import stop_tree
from reflex_factory.runtime.supervised import supervised
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.secrets import secret_values

MOST_SPENT_IDS = 10_000
UNREADABLE = "No reply: the server sent one that could not be parsed. The call may have run."
# Servers also print logs to standard output, so a broken reply is known by how it starts.
REPLY_START = re.compile(rb'\s*\{\s*"(?:jsonrpc|id|result|error)"(?!.{0,80}"method")')
_VERSION, _ID = rb'"jsonrpc"\s*:\s*"2.0"', rb'"id"\s*:\s*(-?\d+|"[^"]*")'
ID_AT_START = re.compile(rb"\s*\{\s*(?:%b\s*,\s*)?%b\s*," % (_VERSION, _ID))
ID_AT_END = re.compile(
    rb"%b\s*,\s*%b\s*\}\s*$|%b\s*,\s*%b\s*\}\s*$" % (_VERSION, _ID, _ID, _VERSION)
)


def secret_variables() -> dict[str, str]:
    """Return the secrets that a server's process inherits, by `$NAME`."""
    # The longest part of a variable is its whole value.
    return {f"${name}": value for value, name in reversed(secret_values().items())}


def _id_in_broken_reply(line: bytes) -> str | None:
    found = ID_AT_START.match(line) or ID_AT_END.search(line[-200:])
    return repr(json_value(found[found.lastindex or 1])) if found else None


class ServerProcess:
    """Runs the server, and matches its replies and progress to the calls that wait for them."""

    def __init__(
        self,
        command: list[str],
        hear: Callable[["ServerProcess", Json, bytes], None],
        tools_changed: Callable[[], None],
        *,
        is_shared: bool,
    ) -> None:
        """`hear` gets each line that belongs to no call."""
        if (program := shutil.which(command[0])) is None:
            raise FactoryError(f"{command[0]} is not on PATH. Give the server's command after --.")
        self._command, self._hear, self._is_shared = [program, *command[1:]], hear, is_shared
        self._tools_changed = tools_changed
        self.waiting: dict[str, Call] = {}
        self._by_token: dict[str, Call] = {}
        # Ids and tokens under which a late line may still come, so that no new call may have them.
        self._spent: set[str] = set()
        # For each broken reply with no id, the calls that it may have been for.
        self._suspects: list[set[Call]] = []

    async def open(self) -> None:
        self._process = await asyncio.create_subprocess_exec(
            *supervised(*self._command),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=CHUNK_BYTES,
            start_new_session=True,
        )

    def write(self, line: bytes) -> None:
        assert self._process.stdin
        if not self._process.stdin.is_closing():
            self._process.stdin.write(line)

    def _may_use(self, key: str) -> bool:
        is_free = key not in self._spent and len(self._spent) < MOST_SPENT_IDS
        if is_free and self._is_shared:
            self._spent.add(key)
        return is_free

    def start(self, call: Call) -> None:
        key = repr(call.sent_id)
        # Some servers quote a subscription's id in its notifications, which changes a number.
        needs_text = self._is_shared and call.method == LISTEN
        if OWN_PREFIX not in key and (needs_text or key in self.waiting or not self._may_use(key)):
            call.swap_id()
        self.waiting[repr(call.sent_id)] = call
        if call.sent_token is not None:
            if self._is_shared and not self._may_use(f"token {call.sent_token!r}"):
                call.swap_token()
            self._by_token[repr(call.sent_token)] = call
        self.write(call.line)

    def forget(self, call: Call) -> None:
        key = repr(call.sent_id)
        if self.waiting.get(key) is call:
            del self.waiting[key]
            # It ended with no reply, so a broken one may have been its own.
            self._suspects = [suspects for suspects in self._suspects if call not in suspects]
            if OWN_PREFIX not in key:
                self._spent.add(key)
        if self._by_token.get(repr(call.sent_token)) is call:
            del self._by_token[repr(call.sent_token)]
        for suspects in self._suspects:
            suspects.discard(call)
        self._blame()

    def _blame(self) -> None:
        """End a call whose reply must have been the broken one, as all the others have theirs."""
        for suspects in self._suspects:
            if len(suspects) == 1:
                suspects.pop().fail("lost", UNREADABLE)
        self._suspects = [suspects for suspects in self._suspects if suspects]

    def _takes_reply(self, message: Json, line: bytes) -> bool:
        """End the call that this line answers. Return False if it is no business of ours."""
        if is_reply(message) and message.get("id") is not None:
            key = repr(message["id"])
            if call := self.waiting.pop(key, None):
                call.finish(Reply(message, line))
            return bool(call) or key in self._spent or OWN_PREFIX in key
        if "method" in message or not REPLY_START.match(line):
            return False
        if message and "jsonrpc" not in message:
            # A log line in JSON.
            return False
        broken_id = repr(message["id"]) if "id" in message else _id_in_broken_reply(line)
        if broken_id and (call := self.waiting.get(broken_id)):
            call.fail("lost", UNREADABLE)
            return True
        if broken_id is None:
            self._suspects.append({call for call in self.waiting.values() if call.method != LISTEN})
            self._blame()
        return False

    def _call_named_by(self, message: Json) -> Call | None:
        """Return the call that a notification says it is about."""
        params = message.get("params")
        if message.get("method") == PROGRESS:
            return self._by_token.get(repr(value_at(params, "progressToken")))
        subscription = value_at(params, "_meta", SUBSCRIPTION_KEY)
        if message.get("method") == CANCELLED:
            subscription = value_at(params, "requestId")
        call = self.waiting.get(repr(subscription))
        return call if call and call.method == LISTEN else None

    async def _receive(self, line: bytes) -> None:
        """Route one line from the server's process to the call or client that it is for."""
        message = parsed(line)
        if self._takes_reply(message, line):
            # The reply must be on its way to the client before the next line overtakes it.
            await asyncio.sleep(0)
            return
        if message.get("method") == TOOLS_CHANGED:
            self._tools_changed()
        if call := self._call_named_by(message):
            call.last_heard = time.monotonic()
            call.client.tell(message, call.restored(line), call.outlet)
            if message["method"] == CANCELLED:
                call.fail("lost", "The server ended the subscription.")
        else:
            self._hear(self, message, line)

    async def read(self, wait_for_room: Callable[[], Awaitable[None]] | None = None) -> None:
        """Hand on the server's lines until it closes its output."""
        assert self._process.stdout
        async for line in read_lines(self._process.stdout.read):
            await self._receive(line)
            del line
            if wait_for_room:
                await wait_for_room()

    async def stop(self) -> int:
        """Close the server's input, kill it if it stays, and return its exit status."""
        assert self._process.stdin
        self._process.stdin.close()
        try:
            async with asyncio.timeout(GRACE_SECONDS):
                await self._process.wait()
        except TimeoutError:
            await asyncio.to_thread(stop_tree, self._process.pid, 0)
        status = await self._process.wait()
        return status if status >= 0 else 128 - status


class ProcessLink(Link):
    """A process that serves one client, which therefore gets all that the process says."""

    def __init__(
        self,
        command: list[str],
        client: Client,
        tools_changed: Callable[[], None],
        silence_seconds: float,
    ) -> None:
        super().__init__(silence_seconds)
        self.proofs = secret_variables()
        self._client = client
        self._process = ServerProcess(command, self._hear, tools_changed, is_shared=False)

    def _hear(self, _: ServerProcess, message: Json, line: bytes) -> None:
        self._client.tell(message, line)

    async def open(self) -> None:
        await self._process.open()

    def _start(self, call: Call) -> None:
        self._process.start(call)

    def _cancel(self, call: Call, notification: bytes) -> None:
        self._process.write(notification)

    def _forget(self, call: Call) -> None:
        self._process.forget(call)

    async def pass_on(
        self, client: Client, message: Json, line: bytes, headers: Mapping[str, str]
    ) -> Head:
        self._process.write(line)
        return Head()

    async def ended(self) -> int:
        assert self._client.outlet
        await self._process.read(self._client.outlet.wait_for_room)
        self.stop_calls("The server has ended.")
        return await self._process.stop()

    async def close(self) -> None:
        await self._process.stop()
