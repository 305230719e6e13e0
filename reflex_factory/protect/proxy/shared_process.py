"""Lets many HTTP clients share one server process, which believes that it has one client."""

import asyncio
import sys
from collections.abc import Callable, Mapping

from reflex_factory.protect.proxy.audience import Audience
from reflex_factory.protect.proxy.calls import Call, Link
from reflex_factory.protect.proxy.clients import Client, Head, can_answer
from reflex_factory.protect.proxy.exchange import Json, Reply
from reflex_factory.protect.proxy.process_link import ServerProcess, secret_variables
from reflex_factory.protect.proxy.wire import (
    CANCELLED,
    INITIALIZED,
    METHOD_NOT_FOUND,
    UNSUPPORTED_VERSION,
    as_line,
    error_message,
    is_reply,
    is_stateless,
    own_id,
    rpc,
    value_at,
    with_member,
)
from reflex_factory.store.secrets import without_keys

AMBIGUOUS = (
    "reflex-factory proxy cannot tell which of its clients this request is for, so none was asked. "
    "Try again when no other client has a call running, or give each client a proxy of its own."
)


class SharedProcess(Link):
    """A second process is started only if clients of both protocol eras cannot share the first."""

    def __init__(
        self, command: list[str], tools_changed: Callable[[], None], silence_seconds: float
    ) -> None:
        super().__init__(silence_seconds)
        self.proofs = secret_variables()
        self._command, self._tools_changed = command, tools_changed
        self._processes = [self._new_process()]
        self._for_sessions = self._for_stateless = self._processes[0]
        self._audience = Audience()
        self._handshake: Reply | None = None
        self._is_initialized = self._has_checked_eras = False
        self._setting_up = asyncio.Lock()
        self._readers: list[asyncio.Task[None]] = []
        self._first_to_end: asyncio.Queue[ServerProcess] = asyncio.Queue()
        # By the id that the client sees: who was asked, and the id that the server chose.
        self._questions: dict[str, tuple[Client, ServerProcess, object]] = {}

    def _new_process(self) -> ServerProcess:
        return ServerProcess(self._command, self._hear, self._tools_changed, is_shared=True)

    async def _run(self, process: ServerProcess) -> None:
        await process.open()
        self._readers.append(reader := asyncio.create_task(process.read()))
        reader.add_done_callback(lambda _: self._first_to_end.put_nowait(process))

    async def open(self) -> None:
        await self._run(self._processes[0])

    async def _second_process(self) -> ServerProcess:
        await self._run(process := self._new_process())
        self._processes.append(process)
        return process

    def _process_for(self, request: Json) -> ServerProcess:
        return self._for_stateless if is_stateless(request) else self._for_sessions

    async def complete(self, call: Call) -> Reply:
        if call.method == "initialize":
            async with self._setting_up:
                return await self._shake_hands(call)
        # A client that is refused discovery falls back on a handshake, and so shares the state.
        if is_stateless(call.request) and self._handshake and call.method != "server/discover":
            async with self._setting_up:
                await self._check_eras(call)
        if call.is_cancelled:
            call.fail("not_sent", "The request was cancelled before it was sent.")
            return call.reply.result()
        return await super().complete(call)

    async def _shake_hands(self, call: Call) -> Reply:
        """Pass on the first handshake, and answer the later ones as the server answered that."""
        if self._handshake:
            result = dict(self._handshake.message["result"])
            wanted = value_at(call.request, "params", "protocolVersion")
            if isinstance(wanted, str) and "2024" < wanted < str(result.get("protocolVersion")):
                result["protocolVersion"] = wanted
            self._audience.sessions.add(call.client)
            return Reply(rpc(id=call.request["id"], result=result))
        again = Call(call.client, call.request, call.line, outlet=call.outlet)
        reply = await super().complete(call)
        is_refused = value_at(reply.message, "error", "code") == UNSUPPORTED_VERSION
        if is_refused and len(self._processes) == 1:
            self._for_sessions = await self._second_process()
            reply = await super().complete(again)
        if isinstance(reply.message.get("result"), dict):
            self._handshake = reply
            self._audience.sessions.add(call.client)
        return reply

    async def _check_eras(self, call: Call) -> None:
        """Start a process for stateless requests, if the handshake made the first refuse them."""
        if len(self._processes) == 1 and not self._has_checked_eras:
            params = {"_meta": call.request["params"]["_meta"]}
            probe = Call(call.client, rpc(id=own_id(), method="server/discover", params=params))
            reply = await super().complete(probe)
            code = value_at(reply.message, "error", "code")
            if reply.delivery == "answered" and code not in (None, METHOD_NOT_FOUND):
                self._for_stateless = await self._second_process()
            self._has_checked_eras = True

    def _start(self, call: Call) -> None:
        self._audience.note_work(call)
        self._process_for(call.request).start(call)

    def _cancel(self, call: Call, notification: bytes) -> None:
        for process in self._processes:
            if process.waiting.get(repr(call.sent_id)) is call:
                process.write(notification)

    def _forget(self, call: Call) -> None:
        self._audience.note_work(call)
        for process in self._processes:
            process.forget(call)
        if not call.client.has_session:
            self._withdraw_questions(call.client)

    def _withdraw_questions(self, client: Client) -> None:
        for key, (asked, process, server_id) in list(self._questions.items()):
            if asked is client:
                del self._questions[key]
                process.write(as_line(error_message(server_id, "The client has gone.")))

    def _hear(self, process: ServerProcess, message: Json, line: bytes) -> None:
        """Route a message that is no reply to the clients that may see it."""
        if not isinstance(message.get("method"), str):
            if not is_reply(message):
                _report(line)
        elif "id" in message:
            self._ask(process, message, line)
        elif message["method"] == CANCELLED:
            self._take_back_question(process, message, line)
        elif (hearers := self._audience.broadcast_to(message)) is not None:
            for client in hearers:
                client.tell(message, line)
        elif addressee := self._audience.addressee(message, process.waiting.values()):
            client, call = addressee
            client.tell(message, line, call.outlet if call else None)
        elif message["method"] == "notifications/message":
            _report(line)

    def _ask(self, process: ServerProcess, question: Json, line: bytes) -> None:
        """Put the server's question to the one client that it can be for, or refuse it."""
        server_id, method = question["id"], question["method"]
        if method == "ping":
            process.write(as_line(rpc(id=server_id, result={})))
            return
        if (addressee := self._audience.addressee(question, process.waiting.values())) is None:
            print(f"{method}: {AMBIGUOUS}", file=sys.stderr)
            process.write(as_line(error_message(server_id, AMBIGUOUS)))
            return
        client, call = addressee
        if not client.has_session:
            # Its answer will come with no session, so only an id that cannot be guessed ties it.
            question = question | {"id": own_id()}
            line = with_member(line, ["id"], question["id"])
        may_ask = not client.has_session or can_answer(client.capabilities, method)
        if may_ask and client.tell(question, line, call.outlet if call else None):
            self._questions[repr(question["id"])] = client, process, server_id
            elicitation = value_at(question, "params", "elicitationId")
            self._audience.grant(client, "elicitation", elicitation)
        else:
            text = f"This client cannot be sent {method}."
            process.write(as_line(error_message(server_id, text, METHOD_NOT_FOUND)))

    def _take_back_question(self, process: ServerProcess, message: Json, line: bytes) -> None:
        key = repr(value_at(message, "params", "requestId"))
        if (question := self._questions.get(key)) and question[1] is process:
            client, _, server_id = self._questions.pop(key)
            client.close_question(server_id)
            client.tell(message, line)

    async def pass_on(
        self, client: Client, message: Json, line: bytes, headers: Mapping[str, str]
    ) -> Head:
        method = message.get("method")
        if method is None:
            self._answer(client, message, line)
        elif method == INITIALIZED:
            if self._handshake and not self._is_initialized:
                self._is_initialized = True
                self._for_sessions.write(line)
        # A cancellation that comes this far names no request of this client's.
        elif method != CANCELLED:
            self._process_for(message).write(line)
        return Head()

    def _answer(self, client: Client, answer: Json, line: bytes) -> None:
        key = repr(answer.get("id"))
        if key in self._questions:
            asked, process, server_id = self._questions[key]
            if asked is client or not asked.has_session:
                del self._questions[key]
                asked.close_question(answer["id"])
                process.write(line if asked.has_session else with_member(line, ["id"], server_id))

    def own_answer(self, client: Client, request: Json) -> Json | None:
        return self._audience.own_answer(client, request)

    def shown_reply(self, client: Client, request: Json, reply: Reply) -> Reply:
        return self._audience.shown_reply(client, request, reply)

    async def end_session(self, client: Client, headers: Mapping[str, str] | None) -> Head:
        self._audience.remove(client)
        self._withdraw_questions(client)
        return Head()

    async def ended(self) -> int:
        process = await self._first_to_end.get()
        self.stop_calls("The server has ended.")
        return await process.stop()

    async def close(self) -> None:
        await asyncio.gather(*(process.stop() for process in self._processes))


def _report(line: bytes) -> None:
    """Show the operator a line of the server's that no client may be given."""
    text = without_keys(line[:10_000].decode(errors="replace").rstrip())
    print(f"server: {text}", file=sys.stderr)
