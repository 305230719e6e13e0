"""One HTTP request of a client's, while the proxy works on it."""

import asyncio
from contextvars import ContextVar
from dataclasses import dataclass, field

from reflex_factory.protect.proxy.replies import Json


@dataclass(eq=False)
class Caller:
    message: Json
    headers: dict[str, str]
    # For the client. None ends the response.
    lines: asyncio.Queue[bytes | None] = field(default_factory=asyncio.Queue)
    # Of the latest response from a server behind a URL.
    status: int = 200
    reply_headers: dict[str, str] = field(default_factory=dict)
    posts: list[asyncio.Task[None]] = field(default_factory=list)


current_caller: ContextVar[Caller | None] = ContextVar("current_caller", default=None)
