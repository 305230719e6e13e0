"""The terms that recovery shares with its three front ends: the proxy, `recover` and episodes."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from reflex_factory.protect.caller import Caller

Json = dict[str, Any]
# No call waits longer than this for recovery's own work: looks, retries and other calls' outcomes.
LONGEST_WAIT = 8.0


@dataclass(frozen=True)
class Clock:
    """Real time by default. An episode has a simulated one."""

    now: Callable[[], float] = time.time
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep


@dataclass(frozen=True)
class Result:
    """What came back from one call to a tool."""

    text: str
    failed: bool = False
    # The transport or the protocol proves that the tool did not run.
    never_ran: bool = False
    # No reply came from the server: `text` is our own description of what happened.
    lost: bool = False
    # The seconds that the server asked us to wait, where it did so outside the text.
    retry_after: float | None = None
    # The id of the MCP task in which the call goes on.
    task: str | None = None
    # The result as structured data, if the server gave it so.
    data: Any = None
    # Some of the content is in neither `text` nor `data`, such as an image or a link.
    has_unread_parts: bool = False
    # The whole reply as JSON, from which a front end can give it again later.
    payload: Any = None
    # Roughly the bytes that the result holds.
    size: int = 0
    # The front end's own object, to be handed on if recovery changes nothing.
    original: Any = None


@dataclass(frozen=True)
class Outcome:
    """What is known of a write, for programs. An agent reads the same in the answer's note."""

    state: Literal["done", "failed", "unknown", "not_sent"]
    hold: str | None = None
    # Seconds after which asking again can give another answer.
    retry_after: float | None = None


@dataclass(frozen=True)
class Answer:
    """What the caller gets: a result or a record that was read back, and a note on it."""

    result: Result | None = None
    record: Any = None
    note: str = ""
    failed: bool = False
    outcome: Outcome | None = None


def record_text(record: Any) -> str:
    return record if isinstance(record, str) else json.dumps(record, ensure_ascii=False)


def shown_text(answer: Answer) -> str:
    """Return the answer as one text, for a front end that has no separate blocks."""
    body = answer.result.text if answer.result else ""
    if answer.record is not None:
        body = record_text(answer.record)
    return "\n".join(filter(None, [body, answer.note]))


class Channel(Protocol):
    """One call of one caller, and the ways that recovery has to act for it."""

    caller: Caller
    # The Unix time at which the call was made.
    arrived: float

    async def send(self, arguments: Json | None = None) -> Result:
        """Make the caller's call, with other arguments if they are given."""
        ...

    async def read(self, tool: str, arguments: Json, seconds: float) -> Result:
        """Call a read tool with the caller's credentials, and give up after `seconds`."""
        ...

    def on_delivery(self, callback: Callable[[bool], None]) -> None:
        """Have `callback` told whether the answer reached the caller. False may follow True."""
        ...

    def on_late_result(self, callback: Callable[[Result], None], seconds: float) -> None:
        """Have `callback` given a reply that comes within `seconds` after `send` gave up."""
        return

    def is_cancelled(self) -> bool:
        """Return whether the caller has stopped waiting."""
        return False

    def can_return(self, record: Any) -> bool:
        """Return whether the caller accepts this record in the place of the tool's own result."""
        return True

    async def is_task_running(self, task: str) -> bool:
        """Return whether the server may still be working on an MCP task."""
        return True

    async def ask_person(
        self, hold: str, question: str, decide: Callable[[bool], None], seconds: float
    ) -> None:
        """Ask the user whether to send a held write again, and wait up to `seconds`.

        `decide` gets True for "send it again" and False for "it ran". It may be called later.
        """
        return
