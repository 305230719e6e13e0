"""Recovery at run time: no write twice, reads retried, dead tools stopped, the next step named.

Of a result it reads only the text and the error flag, and so knows nothing of injected faults.
"""

import asyncio
import random
import time
from collections import deque
from collections.abc import Awaitable, Callable
from logging import Logger
from typing import Protocol

from reflex_factory.envs.protocol import Toolbox, carried_over, looks_read_only
from reflex_factory.prompts import render_prompt
from reflex_factory.protect.breaker import OUTAGES, Breaker
from reflex_factory.protect.holds import Hold, Holds, key_of, log
from reflex_factory.protect.outcomes import may_have_run, retry_after
from reflex_factory.protect.read_back import Baseline, Shown
from reflex_factory.protect.wording.cues import LOOKED_AT
from reflex_factory.protect.wording.demands import demand_of
from reflex_factory.protect.wording.unflagged import is_error
from reflex_factory.schemas.messages import Cue, Message, ToolCall, tool_error
from reflex_factory.schemas.records import Step

Send = Callable[[ToolCall], Awaitable[Message]]
History = list[tuple[ToolCall, Message]]
BACKOFF_SECONDS = (0.25, 0.5, 1.0)
# For all of a read's retries. An error that asks for longer goes to the agent.
LONGEST_WAIT = 30
# How long a repeat waits for the first call's reply, in polls of 50 ms.
POLLS = 10
REMEMBERED = 16
LONGEST_QUOTE = 2000


class Advisor(Protocol):
    def __call__(self, history: History, *, lasting: bool) -> Step | None:
        """The step that is due. With `lasting`, the latest outage has not ended on retries."""
        ...


def _note(name: str, call: ToolCall, **values: object) -> str:
    return render_prompt(__file__, "recovery", note=name, call=call, **values)


def _with_note(result: Message, note: str) -> Message:
    return result.model_copy(update={"content": f"{result.content}\n{note}"})


class Recovery:
    """One caller's memory. It awaits nothing but `send` and `sleep`, so it can run with no loop."""

    def __init__(
        self,
        toolbox: Toolbox,
        advisor: Advisor | None = None,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
        log: Logger = log,
    ) -> None:
        self._toolbox, self._advisor, self._sleep = toolbox, advisor, sleep
        self._log = log
        self._holds, self._breaker = Holds(clock), Breaker(clock)
        self._written: deque[ToolCall] = deque(maxlen=REMEMBERED)
        # Since the error that is being recovered from, and the tool that was last advised.
        self._history: History = []
        self._advised: str | None = None

    def _cue(self, call: ToolCall, result: Message) -> Cue | None:
        """Many servers do not flag an error. A long text is data, whatever it begins with."""
        failed = result.error or (len(result.content) < LOOKED_AT and is_error(result.content))
        traits = self._toolbox.spec.traits(call.name)
        return demand_of(call, result.content, traits).cue if failed else None

    async def call(
        self, call: ToolCall, send: Send, abandoned: Callable[[], bool] = bool
    ) -> Message:
        """`abandoned` tells whether the caller has stopped waiting."""
        if not self._breaker.lets_through(call.name):
            self._log.warning("%s: it keeps failing, so it was not called", call.name)
            return self._with_step(call, tool_error(_note("dead", call)))
        traits = self._toolbox.spec.traits(call.name)
        if traits.writes and not traits.idempotent:
            return await self._write(call, send, abandoned)
        earlier = self._holds.all()
        result = await (self._read if traits.read_only else self._sent)(call, send)
        if traits.read_only:
            self._note_look(call, result, earlier)
        return self._with_step(call, result)

    async def _sent(self, call: ToolCall, send: Send) -> Message:
        result = await send(call)
        self._breaker.note(call, self._cue(call, result), result.content)
        return result

    async def _read(self, call: ToolCall, send: Send) -> Message:
        result, waited = await self._sent(call, send), 0.0
        for backoff in BACKOFF_SECONDS:
            if self._cue(call, result) not in (*OUTAGES, "pending"):
                break
            pause = max(retry_after(result.content), backoff * random.uniform(1, 1.25))
            if (waited := waited + pause) > LONGEST_WAIT:
                break
            self._log.warning("%s: failed, so it is read again in %.2f s", call.name, pause)
            await self._sleep(pause)
            result = await self._sent(call, send)
        return result

    def _is_an_answer(self, call: ToolCall, result: Message) -> bool:
        """That a record is not found shows something too."""
        return self._cue(call, result) in (None, "moved")

    def _note_look(self, call: ToolCall, result: Message, holds: list[Hold]) -> None:
        if holds and self._is_an_answer(call, result):
            for hold in holds:
                hold.looked |= not hold.baseline or hold.baseline.read.name == call.name

    async def _looked_up(self, read: ToolCall, send: Send) -> str | None:
        if not self._breaker.lets_through(read.name):
            return None
        result = await self._read(read, send)
        return result.content if self._is_an_answer(read, result) else None

    def _read_back(self, write: ToolCall) -> ToolCall | None:
        spec, tools = self._toolbox.spec, self._toolbox.tools
        read = spec.traits(write.name).read_back
        if read and spec.traits(read).read_only and any(tool.name == read for tool in tools):
            return carried_over(write, read, tools, spec.traits(write.name))
        return None

    async def _shown(self, write: ToolCall, hold: Hold, send: Send) -> tuple[Shown, str]:
        if not hold.baseline or (now := await self._looked_up(hold.baseline.read, send)) is None:
            return "unclear", ""
        return hold.baseline.shows(write, now, [c for c in self._written if c.name == write.name])

    async def _in_place_of_repeat(self, call: ToolCall, hold: Hold, send: Send) -> Message | None:
        for _ in range(POLLS):
            if not hold.running or hold.looked or hold.abandoned():
                break
            await self._sleep(0.05)
        if hold.looked or (hold.abandoned() and not hold.sent):
            return None
        if hold.reply:
            return _with_note(hold.reply, _note("first_reply", call))
        shown, entry = await self._shown(call, hold, send)
        if shown == "found":
            return Message(role="tool", content=_note("found", call, entry=entry[:LONGEST_QUOTE]))
        # A call that is neither answered nor cancelled may yet go through.
        if hold.refused or (shown == "missing" and (hold.abandoned() or not hold.running)):
            return None
        read = self._toolbox.spec.traits(call.name).read_back
        return tool_error(_note("look_first", call, read=read))

    async def _write(self, call: ToolCall, send: Send, abandoned: Callable[[], bool]) -> Message:
        key, earlier = key_of(call), self._holds.all()
        while hold := self._holds.get(key):
            if instead := await self._in_place_of_repeat(call, hold, send):
                self._log.warning("%s [%.8s]: a repeat was held back", call.name, key)
                return instead
            if not hold.refused:
                why = "after a look" if hold.looked else "as the first did not go through"
                self._log.warning("%s [%.8s]: a repeat was let through, %s", call.name, key, why)
            # Another repeat may have got through meanwhile, and is then the one to wait for.
            self._holds.release(key, hold)
        hold = self._holds.open(key, call.name, abandoned)
        try:
            if read := self._read_back(call):
                hold.baseline = Baseline.of(call, read, await self._looked_up(read, send))
            if read and abandoned():
                self._holds.release(key, hold)
                return tool_error(_note("cancelled", call))
            hold.sent = True
            result = await self._sent(call, send)
        finally:
            hold.running = hold.looked = False
        # A server that declares nothing has only its names to tell a look by.
        if looks_read_only(call.name):
            self._note_look(call, result, earlier)
        return await self._settled(call, key, hold, result, send)

    async def _settled(
        self, call: ToolCall, key: str, hold: Hold, result: Message, send: Send
    ) -> Message:
        if (cue := self._cue(call, result)) is None:
            hold.reply = result
            self._written += [call] * bool(hold.baseline)
            self._holds.answered(key, hold)
            return self._with_step(call, result)
        if not may_have_run(result.content, cue):
            hold.refused = True
            if not hold.baseline:
                self._holds.release(key, hold)
            return self._with_step(call, result)
        self._log.warning("%s [%.8s]: its outcome is unknown, so a repeat is held", call.name, key)
        shown, entry = await self._shown(call, hold, send)
        if shown == "found":
            text = _note("found", call, entry=entry[:LONGEST_QUOTE])
            return result.model_copy(update={"content": text, "error": False})
        if shown == "missing" and not self._breaker.lasts(call.name):
            return _with_note(result, _note("missing", call))
        return self._with_step(call, result)

    def _with_step(self, call: ToolCall, result: Message) -> Message:
        """A good result gets a step only if its call was the step before."""
        if not self._advisor:
            return result
        reads = self._toolbox.spec.traits(call.name).read_only
        failed = result.error or (not reads and self._cue(call, result) is not None)
        if not failed and call.name != self._advised:
            return result
        seen = Message(role="tool", content=result.content, error=failed)
        self._history = [*self._history[-REMEMBERED:], (call, seen)]
        step = self._advisor(self._history, lasting=self._breaker.lasts(call.name))
        self._advised = step.tool if step else None
        if not self._advised:
            self._history = []
        return _with_note(result, _note("step", call, step=step.say)) if step else result
