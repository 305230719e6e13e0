"""Recovery for one server: each write runs once, and reads are tried again after an outage.

It awaits nothing but its channel and its clock, so plain functions can run it with no event loop.
It sees results only as their caller does, and knows nothing of injected faults.
"""

import random
from contextlib import suppress

from reflex_factory.protect.advice import Advice, Advisor
from reflex_factory.protect.bookkeeping import Book, Call, is_refused
from reflex_factory.protect.calls import LONGEST_WAIT, Answer, Result
from reflex_factory.protect.ledger.store import LedgerError
from reflex_factory.protect.looking import Looker
from reflex_factory.protect.watching import Watcher
from reflex_factory.protect.wording.cues import OUTAGES
from reflex_factory.protect.wording.delays import retry_after
from reflex_factory.protect.wording.diagnosis import diagnose
from reflex_factory.protect.writes import Writes
from reflex_factory.schemas.messages import ToolCall

BACKOFF_SECONDS = (0.25, 0.5, 1.0)


def _is_worth_retrying(call: Call, result: Result) -> bool:
    """Return whether a failed read is safe to repeat, and may then succeed."""
    # Only a flag makes an error of a read's result: a log that it returns may say "timed out".
    if not result.failed or call.channel.is_cancelled():
        return False
    # A tool that is only hinted to be a read may write, so it needs proof that it did not run.
    if call.tool.handling != "read" and not is_refused(call, result):
        return False
    if result.lost and not result.never_ran:
        return True
    made = ToolCall(name=call.tool.name, arguments=call.arguments)
    return diagnose(made, result.text, call.tool.traits).cue in (*OUTAGES, "pending")


class Recovery:
    """The entry point that the proxy, `recover` and episodes share."""

    def __init__(self, book: Book, advisor: Advisor | None = None, *, watch: bool = False) -> None:
        self.book, self._watch = book, watch
        self._looker = Looker(book)
        self._writes = (Watcher if watch else Writes)(book, self._looker)
        self._advice = Advice(advisor) if advisor and not watch else None

    async def call(self, call: Call) -> Answer:
        """Make one call, and return what its caller is to get."""
        self.book.relations.saw(call.channel.caller, call.channel.arrived)
        if call.tool.handling == "write":
            answer, tries = await self._writes.call(call), 1
        else:
            result, tries = await self._with_retries(call)
            answer = Answer(result, failed=result.failed)
            if call.tool.shows and not result.failed:
                # A read passes even while the ledger is down.
                with suppress(LedgerError):
                    self._looker.note_own_read(call, result)
        return self._advice.added_to(call, answer, tries) if self._advice else answer

    async def _with_retries(self, call: Call) -> tuple[Result, int]:
        """Return the last result, and the number of tries."""
        clock, result, tries = self.book.clock, await call.channel.send(), 1
        deadline = clock.now() + LONGEST_WAIT
        for backoff in BACKOFF_SECONDS:
            if not _is_worth_retrying(call, result):
                break
            asked = result.retry_after or retry_after(result.text)
            pause = max(asked, backoff * random.uniform(1, 1.25))
            # An error that asks for a longer wait goes to the agent.
            if clock.now() + pause > deadline:
                break
            decision = "would_retry" if self._watch else "retried"
            self.book.decisions.note(decision, call.tool, pause=round(pause, 2))
            if self._watch:
                break
            await clock.sleep(pause)
            if call.channel.is_cancelled():
                break
            result, tries = await call.channel.send(), tries + 1
        return result, tries
