"""Runs the proxy's recovery inside an episode, on a simulated clock and in a replayable way."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count

from reflex_factory.envs.protocol import Environment, Toolbox
from reflex_factory.protect.advice import Advisor
from reflex_factory.protect.bookkeeping import Book, Call
from reflex_factory.protect.caller import Caller
from reflex_factory.protect.calls import Channel, Clock, Json, Result, shown_text
from reflex_factory.protect.decisions import Decisions
from reflex_factory.protect.ledger.sqlite import MemoryLedger
from reflex_factory.protect.recovery import Recovery
from reflex_factory.protect.tools import Catalog, Declarations
from reflex_factory.schemas.messages import GuardNote, Message, ToolCall, ToolSpec
from reflex_factory.schemas.records import Change, Snapshot
from reflex_factory.store.hashing import digest

Wrapper = Callable[[Environment], Environment]
SILENT = logging.Logger("episode", logging.CRITICAL)
AGENT = Caller("agent")


def _fingerprint(results: list[Message]) -> str:
    return digest([(result.content, result.error) for result in results])


async def replayed(env: Environment, stored: Message) -> Message:
    """Return the stored result if the calls behind it still give what they gave."""
    assert stored.guard and stored.guard.sent is not None
    results = [await env.call(call) for call in stored.guard.sent]
    return stored if _fingerprint(results) == stored.guard.saw else results[-1]


@dataclass
class _EpisodeChannel(Channel):
    """Records the calls that recovery makes for one call of the agent."""

    env: Environment
    call: ToolCall
    arrived: float
    caller: Caller = AGENT
    sent: list[ToolCall] = field(default_factory=list)
    results: list[Message] = field(default_factory=list)
    # The last result of the agent's own call, as against those of read-backs.
    own: Message | None = None
    when_delivered: list[Callable[[bool], None]] = field(default_factory=list)

    async def _make(self, call: ToolCall) -> Result:
        self.sent.append(call)
        self.results.append(message := await self.env.call(call))
        return Result(message.content, message.error, size=len(message.content), original=message)

    async def send(self, arguments: Json | None = None) -> Result:
        changed = arguments and self.call.model_copy(update={"arguments": arguments})
        result = await self._make(changed or self.call)
        self.own = result.original
        return result

    async def read(self, tool: str, arguments: Json, seconds: float) -> Result:
        return await self._make(ToolCall(name=tool, arguments=arguments))

    def on_delivery(self, callback: Callable[[bool], None]) -> None:
        self.when_delivered.append(callback)


class Recovering:
    """An environment that puts each call through recovery, as `proxy --recover` does.

    The agent is assumed to wait as long as an answer asks it to. No person releases a held write.
    """

    def __init__(self, inner: Environment, toolbox: Toolbox, advisor: Advisor | None) -> None:
        self._inner, self._now = inner, 0.0
        self._catalog = Catalog(toolbox.tools, Declarations([toolbox.spec.tools]))
        ids = map(str, count(1))
        clock = Clock(lambda: self._now, self._sleep)
        book = Book(MemoryLedger(), "", clock, Decisions(SILENT), lambda: next(ids))
        self._recovery = Recovery(book, advisor)

    async def _sleep(self, seconds: float) -> None:
        self._now += seconds

    @property
    def tools(self) -> list[ToolSpec]:
        return self._inner.tools

    async def call(self, call: ToolCall) -> Message:
        channel = _EpisodeChannel(self._inner, call, self._now)
        answer = await self._recovery.call(Call(self._catalog[call.name], call.arguments, channel))
        for callback in channel.when_delivered:
            callback(True)
        self._now += 1 + ((answer.outcome and answer.outcome.retry_after) or 0)
        own = channel.own or Message(role="tool")
        if channel.sent == [call] and not answer.note:
            return own
        note = GuardNote(sent=channel.sent, saw=_fingerprint(channel.results))
        return own.model_copy(
            update={"content": shown_text(answer), "error": answer.failed, "guard": note}
        )

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        return await self._inner.changes(checks)

    async def snapshot(self) -> Snapshot:
        return await self._inner.snapshot()

    async def restore(self, snapshot: Snapshot) -> None:
        await self._inner.restore(snapshot)
