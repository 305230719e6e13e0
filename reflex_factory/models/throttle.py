"""Retries model calls, and limits how many requests an endpoint gets at once.

The limit follows additive increase, multiplicative decrease (AIMD): it is halved when the endpoint
is overwhelmed, and grows by one for each round of replies.
"""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable

from reflex_factory.schemas.errors import ModelUnavailableError
from reflex_factory.schemas.messages import Message

LONGEST_WAIT = 120.0
# Overload cuts the width to no less than a quarter. A server that hangs may be dead, and with one
# request at a time it would take too long to find that out.
OVERLOADED_SHARE = 4


class OutageError(Exception):
    """One try failed in a way that another try may not.

    `refused` marks a rate limit, `overloaded` a timeout or a busy server, and `wait` holds the
    seconds that the server asked for.
    """

    def __init__(
        self, message: str, *, refused: bool, overloaded: bool, wait: float | None
    ) -> None:
        super().__init__(message)
        self.refused, self.overloaded, self.wait = refused, overloaded, wait


class Throttle:
    """The retry loop and the concurrency limit of one model."""

    def __init__(self, most: int, retries: int) -> None:
        # How many requests may be in flight at present.
        self.width = self._most = most
        self._retries = retries
        self._slots = asyncio.Semaphore(most)
        # The slots that are held unused, to bring the semaphore down to `width`.
        self._withheld = 0
        self._waiting = 0
        self._replies = 0
        self._round_start = 0
        # Requests that were sent before a halving say nothing about the new width.
        self._halvings = 0
        self._paused_until = 0.0
        self._silent_since: float | None = None

    @property
    def silent_seconds(self) -> float:
        """Return for how long every try has failed."""
        return 0.0 if self._silent_since is None else time.monotonic() - self._silent_since

    @property
    def has_backlog(self) -> bool:
        """Return whether enough requests are waiting to fill every slot once more."""
        return self._waiting >= self.width

    async def _take_slot(self) -> None:
        """Wait for a free slot, first setting aside those that exceed the present width."""
        self._waiting += 1
        try:
            await self._slots.acquire()
            while self._withheld < self._most - self.width:
                self._withheld += 1
                await self._slots.acquire()
        finally:
            self._waiting -= 1

    def _return_slot(self) -> None:
        """Give a slot back, along with any set aside that the width now allows."""
        self._withheld += 1
        while self._withheld > self._most - self.width:
            self._withheld -= 1
            self._slots.release()

    def _note_reply(self) -> None:
        """Count a reply, and widen by one after a whole round of replies."""
        self._replies += 1
        self._silent_since = None
        if self.width < self._most and self._replies - self._round_start >= self.width:
            self.width, self._round_start = self.width + 1, self._replies

    def _note_outage(self, outage: OutageError, halvings_before: int) -> None:
        """Record a failure. After a rate limit or overload, pause as asked and halve the width."""
        self._silent_since = self._silent_since or time.monotonic()
        if not (outage.refused or outage.overloaded):
            return
        if outage.wait:
            self._paused_until = time.monotonic() + min(outage.wait, LONGEST_WAIT)
        if halvings_before == self._halvings:
            least = 1 if outage.refused else max(1, self._most // OVERLOADED_SHARE)
            self.width = min(self.width, max(least, self.width // 2))
            self._halvings, self._round_start = self._halvings + 1, self._replies

    async def call(self, send: Callable[[], Awaitable[Message]]) -> Message:
        """Call `send`, retrying outages with exponential backoff.

        Raises ModelUnavailableError when the retries are used up.
        """
        failures, replies_seen = 0, self._replies
        while True:
            await self._take_slot()
            halvings, width = self._halvings, self.width
            try:
                if (pause := self._paused_until - time.monotonic()) > 0:
                    await asyncio.sleep(pause)
                reply = await send()
            except OutageError as outage:
                self._note_outage(outage, halvings)
                # A rate limit does not use up a retry while the width can still shrink, or while
                # other requests are getting through.
                is_free = outage.refused and (width > 1 or self._replies > replies_seen)
                if not is_free:
                    failures += 1
                if failures > self._retries:
                    raise ModelUnavailableError(str(outage)) from None
                backoff = 2 ** max(0, failures - 1) * random.uniform(0.5, 1)
                wait, replies_seen = backoff if outage.wait is None else outage.wait, self._replies
            else:
                self._note_reply()
                return reply
            finally:
                self._return_slot()
            await asyncio.sleep(min(wait, LONGEST_WAIT))
