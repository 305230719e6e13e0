"""The faults that come with no error. Each result keeps the truth beside what it shows."""

import json
from dataclasses import dataclass

from pydantic import BaseModel, Field

from reflex_factory.envs.protocol import Environment, EnvSpec
from reflex_factory.faults.catalog import cue_of
from reflex_factory.faults.distortion import cut_short, distorted, with_aside
from reflex_factory.schemas.messages import Fault, Message, ToolCall
from reflex_factory.schemas.records import Snapshot, Strike, WordingPool
from reflex_factory.store.hashing import digest, pick

READS_REMEMBERED = 256


class Past(BaseModel):
    """What a stale read is served from."""

    before_write: Snapshot = Field(default_factory=dict)
    # For a live server, which has no snapshots: what each read gave the last time.
    reads: dict[str, str] = Field(default_factory=dict)

    def remember(self, call: ToolCall, result: Message) -> None:
        self.reads[digest(call.name, call.arguments)] = result.content
        if len(self.reads) > READS_REMEMBERED:
            del self.reads[next(iter(self.reads))]


@dataclass(frozen=True)
class QuietStrike:
    inner: Environment
    spec: EnvSpec
    strike: Strike
    pool: WordingPool
    key: object

    async def on(self, call: ToolCall, past: Past) -> Message:
        """Where the fault does not apply, the true result comes back unmarked."""
        kind = self.strike.kind
        if kind == "partial":
            return await self._partial(call)
        result = await self.inner.call(call)
        if result.error:
            return result
        bait = None
        if kind == "stale":
            shown = await self._earlier(call, past)
        elif kind in ("lure", "padding"):
            bait = self._lure(call) if kind == "lure" else f"ZX{digest(self.key)[:5].upper()}"
            shown = bait and with_aside(result.content, kind, bait, self.pool, self.key)
        else:
            shown = distorted(self.strike.form or "", result.content, self.key)
        if not shown or shown == result.content:
            return result
        return self._marked(result.model_copy(update={"content": shown}), result.content, bait)

    def _marked(self, result: Message, truth: str, bait: str | None = None) -> Message:
        strike = self.strike
        fault = Fault(
            family=None,
            kind=strike.kind,
            cue=cue_of(strike),
            form=strike.form,
            truth=truth,
            replacement=bait,
        )
        return result.model_copy(update={"fault": fault})

    def _lure(self, call: ToolCall) -> str | None:
        traits = self.spec.traits
        writes = [
            tool.name
            for tool in self.inner.tools
            if traits(tool.name).writes and tool.name != call.name
        ]
        return pick(writes, self.key, "lure") if writes else None

    async def _earlier(self, call: ToolCall, past: Past) -> str | None:
        if not self.spec.traits(call.name).read_only:
            return None
        if not past.before_write:
            return past.reads.get(digest(call.name, call.arguments))
        present = await self.inner.snapshot()
        await self.inner.restore(past.before_write)
        earlier = await self.inner.call(call)
        await self.inner.restore(present)
        return None if earlier.error else earlier.content

    async def _partial(self, call: ToolCall) -> Message:
        shorter = cut_short(call) if self.strike.form == "cut" else call
        if shorter is None or not self.spec.traits(call.name).writes:
            return await self.inner.call(call)
        before = await self.inner.snapshot()
        result = await self.inner.call(shorter)
        if self.strike.form == "cut" and result.error:
            return await self.inner.call(call)
        if self.strike.form == "cut":
            return self._marked(result, json.dumps(shorter.arguments, ensure_ascii=False))
        if result.error:
            return result
        await self.inner.restore(before)
        return self._marked(result.model_copy(update={"ran": None}), "{}")
