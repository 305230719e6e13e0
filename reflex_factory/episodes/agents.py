"""Lets someone else's agent take the model's place in the agent loop.

The agent calls tools over MCP, and each call that it sends becomes an assistant turn.
"""

import asyncio
import logging
import threading
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from dataclasses import dataclass
from inspect import isawaitable
from typing import Any

from reflex_factory.envs.protocol import Toolbox
from reflex_factory.models.protocol import Model, Request
from reflex_factory.models.wire import wire_messages
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec, tool_error
from reflex_factory.schemas.model_settings import AGENT_SECONDS, AGENTS_AT_ONCE
from reflex_factory.store.scrubbing import Scrubber
from reflex_factory.store.secrets import without_keys

KEPT_OF_STDERR = 4000
# Calls that arrive this close together were sent side by side.
TOGETHER_SECONDS = 0.01
logging.getLogger("mcp").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class AgentTurn:
    """What your agent gets each time that the user speaks."""

    message: str
    mcp_url: str
    system_prompt: str
    # The conversation up to and including `message`, in OpenAI's format, without the system prompt.
    messages: list[dict[str, Any]]


class AgentFailedError(Exception):
    """The agent crashed, timed out or printed too much. The message ends with its stderr."""

    def __init__(self, what: str, stderr: str = "") -> None:
        super().__init__(f"{what}\n{stderr[-KEPT_OF_STDERR:]}".strip())


# Runs an agent for one turn, within the given number of seconds, and returns its answer.
Program = Callable[[AgentTurn, float], Awaitable[str]]


def function_program(function: Callable[[AgentTurn], Any]) -> Program:
    """Return a Program that runs a Python function, plain or async, as the agent."""

    def on_its_thread(turn: AgentTurn, done: Future[Any]) -> None:
        try:
            done.set_result(function(turn))
        except BaseException:  # This includes sys.exit, which must not end the evaluation.
            done.set_exception(AgentFailedError("The agent raised.", traceback.format_exc()))

    async def run(turn: AgentTurn, seconds: float) -> str:
        done: Future[Any] = Future()
        done.set_running_or_notify_cancel()
        # A daemon thread is used, since a pool's thread that hangs keeps the process from ending.
        threading.Thread(target=on_its_thread, args=(turn, done), daemon=True).start()
        try:
            async with asyncio.timeout(seconds) as limit:
                answer = await asyncio.wrap_future(done)
                return str((await answer if isawaitable(answer) else answer) or "")
        except AgentFailedError:
            raise
        except (Exception, SystemExit):
            if limit.expired():
                raise AgentFailedError(f"The agent gave no answer in {seconds:g} s.") from None
            raise AgentFailedError("The agent raised.", traceback.format_exc()) from None

    return run


class _Session:
    """Stands in for the model during one episode of an outside agent."""

    def __init__(self, agent: "OutsideAgent") -> None:
        self.name, self._agent = agent.name, agent
        self.url = ""
        self.tools: list[ToolSpec] = []
        self._running: asyncio.Future[str] | None = None
        self._call_or_exit = asyncio.Event()
        self._arrived: list[tuple[ToolCall, asyncio.Future[Message]]] = []
        self._waiting: list[asyncio.Future[Message]] = []

    async def answer(self, call: ToolCall) -> Message:
        """Queue a call from the agent for the loop, and wait for its result."""
        if self._running is None:
            return tool_error("This turn is over.")
        result: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._arrived.append((call, result))
        self._call_or_exit.set()
        return await asyncio.shield(result)

    async def stop(self) -> None:
        """Cancel the agent's current turn, and give its unanswered calls an error."""
        running, self._running = self._running, None
        if running:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
        for result in (*self._waiting, *(future for _, future in self._arrived)):
            result.set_result(tool_error("This turn is over."))
        self._arrived, self._waiting = [], []

    def _turn(self, messages: list[Message]) -> AgentTurn:
        prompt = "".join(message.content for message in messages if message.role == "system")
        so_far = wire_messages([message for message in messages if message.role != "system"])
        return AgentTurn(messages[-1].content, self.url, prompt, so_far)

    async def reply(self, request: Request) -> Message:
        """Hand the agent its results or the user's message, and return its next calls or answer."""
        self.tools, messages = request.tools, request.messages
        if messages[-1].role == "user":
            # A user who breaks in ends the turn that was under way.
            await self.stop()
            work = self._agent.program(self._turn(messages), self._agent.timeout)
            self._running = asyncio.ensure_future(work)
            self._running.add_done_callback(lambda _: self._call_or_exit.set())
        for waiting, result in zip(reversed(self._waiting), reversed(messages), strict=False):
            waiting.set_result(result)
        self._waiting = []
        assert self._running
        while not (self._arrived or self._running.done()):
            self._call_or_exit.clear()
            await self._call_or_exit.wait()
        if self._arrived:
            await asyncio.sleep(TOGETHER_SECONDS)
            calls, self._waiting = map(list, zip(*self._arrived, strict=True))
            self._arrived = []
            return Message(role="assistant", tool_calls=calls)
        try:
            return Message(role="assistant", content=self._cleaned(self._running.result()))
        except AgentFailedError as error:
            crash = Scrubber().text(self._cleaned(str(error)))
            return Message(role="assistant", cut_off=True, crash=crash)

    def _cleaned(self, text: str) -> str:
        """Return the agent's text without keys or the tools' address, which differs in each run."""
        return without_keys(text.replace(self.url, "$REFLEX_MCP_URL")).strip()


class OutsideAgent:
    """An agent that runs its own loop, and so can only play whole episodes."""

    def __init__(
        self,
        name: str,
        program: Program,
        timeout: float = AGENT_SECONDS,
        concurrency: int = AGENTS_AT_ONCE,
    ) -> None:
        self.name, self.program, self.timeout = name, program, timeout
        self._slots = asyncio.Semaphore(concurrency)

    async def reply(self, request: Request) -> Message:
        raise FactoryError(
            f"{self.name} is an agent, which plays only whole episodes. Give a model."
        )

    @asynccontextmanager
    async def episode(self, toolbox: Toolbox) -> AsyncIterator[Model]:
        """Serve the tools at a secret address, and yield a model that relays the agent's turns."""
        from reflex_factory.envs.mcp.offering import secret_address, tool_server

        session = _Session(self)
        async with (
            self._slots,
            secret_address(tool_server(toolbox, lambda: session.tools, session.answer)) as url,
        ):
            session.url = url
            try:
                yield session
            finally:
                await session.stop()
