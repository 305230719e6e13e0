"""Recovery inside an episode, whose clock stands still and whose calls must replay."""

import logging
from collections.abc import Callable, Sequence

from reflex_factory.envs.protocol import Environment, Toolbox
from reflex_factory.protect.recovery import Advisor, Recovery
from reflex_factory.schemas.messages import GuardNote, Message, ToolCall, ToolSpec
from reflex_factory.schemas.records import Change, Snapshot
from reflex_factory.store.hashing import digest

Wrapper = Callable[[Environment], Environment]
SILENT = logging.Logger("episode", logging.CRITICAL)


async def _no_pause(seconds: float) -> None:
    pass


def _fingerprint(results: list[Message]) -> str:
    return digest([(each.content, each.error) for each in results])


async def replayed(env: Environment, stored: Message) -> Message:
    """The stored result, if the calls behind it still give what they gave."""
    assert stored.guard and stored.guard.sent is not None
    results = [await env.call(call) for call in stored.guard.sent]
    return stored if _fingerprint(results) == stored.guard.saw else results[-1]


class Recovering:
    def __init__(self, inner: Environment, toolbox: Toolbox, advisor: Advisor | None) -> None:
        self._inner = inner
        self._recovery = Recovery(toolbox, advisor, clock=lambda: 0, sleep=_no_pause, log=SILENT)

    @property
    def tools(self) -> list[ToolSpec]:
        return self._inner.tools

    async def call(self, call: ToolCall) -> Message:
        sent: list[ToolCall] = []
        results: list[Message] = []

        async def send(each: ToolCall) -> Message:
            sent.append(each)
            results.append(await self._inner.call(each))
            return results[-1]

        shown = await self._recovery.call(call, send)
        if results == [shown] and sent == [call]:
            return shown
        return shown.model_copy(update={"guard": GuardNote(sent=sent, saw=_fingerprint(results))})

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        return await self._inner.changes(checks)

    async def snapshot(self) -> Snapshot:
        return await self._inner.snapshot()

    async def restore(self, snapshot: Snapshot) -> None:
        await self._inner.restore(snapshot)
