"""The real server behind recovery."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from reflex_factory.protect.proxy.callers import current_caller
from reflex_factory.protect.proxy.knowledge import Knowledge
from reflex_factory.protect.proxy.replies import as_message, is_interim
from reflex_factory.protect.proxy.upstream import Upstream, current_trip
from reflex_factory.protect.recovery import Recovery
from reflex_factory.schemas.messages import Message, ToolCall
from reflex_factory.store.hashing import digest

MOST_USERS = 1024


class ProtectedUpstream(Upstream):
    def __init__(
        self, send: Callable[[bytes], None], knowledge: Knowledge, timeout: float | None = None
    ) -> None:
        super().__init__(send, knowledge, timeout)
        advisor = knowledge.advisor(self)
        # By credential and not by session: a client that lost a reply often connects anew.
        self._recovery_of: Callable[[Any], Recovery] = lru_cache(MOST_USERS)(
            lambda _: Recovery(self, advisor)
        )

    async def _sent(self, call: ToolCall) -> Message:
        reply = await self.reply_to(call)
        return Message(role="tool") if is_interim(reply) else as_message(call, reply)

    async def call(self, call: ToolCall) -> Message:
        trip, caller = current_trip.get(), current_caller.get()
        user = caller and digest([caller.headers.get(n) for n in ("authorization", "x-api-key")])
        return await self._recovery_of(user).call(call, self._sent, lambda: trip.abandoned)
