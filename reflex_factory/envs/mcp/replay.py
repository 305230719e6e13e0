"""Lets any number of episodes share servers that hold one state.

An episode is the path of calls that shaped its state. The servers are brought to a path by reset
and replay, and each call at each path is asked once and remembered. Ids that differ from run to run
are shown as steady stand-ins, which are bound to the live ones on every replay.
"""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from reflex_factory.envs.mcp.changes import file_changes
from reflex_factory.envs.mcp.folder import Files
from reflex_factory.envs.mcp.live import LiveServers
from reflex_factory.envs.mcp.volatile import in_texts, stand_in, tokens, with_tokens
from reflex_factory.envs.safe_tools import ListedTool
from reflex_factory.schemas.records import Change

# A tool's alias, and its arguments as JSON text.
Step = tuple[str, str]
Trail = tuple[Step, ...]
# A shorter id, such as 7, cannot be told from the same number elsewhere in a result.
SHORTEST_ID = 4
# Some ids, such as a commit's, are made from the time in whole seconds.
TICK_SECONDS = 1.05
# More changes than this, as from an UPDATE with no WHERE, are kept for one trail at a time.
MANY_CHANGES = 1000


@dataclass(frozen=True)
class Outcome:
    text: str
    failed: bool
    # Stand-ins that this result introduces, by their place among its tokens.
    fresh: dict[int, str] = field(default_factory=dict)


class Replayer:
    def __init__(
        self,
        servers: LiveServers,
        tools: dict[str, ListedTool],
        writes: Callable[[str], bool],
        isolated: Callable[[str], bool],
    ) -> None:
        self.stand_ins: set[str] = set()
        self._servers, self._tools = servers, tools
        self._writes, self._isolated = writes, isolated
        self._outcomes: dict[tuple[Trail, Step], Outcome] = {}
        self._start: Files | None = None
        self._changes: dict[Trail, list[Change]] = {}
        self._stable: set[str] = set()
        self._turn = asyncio.Lock()
        # None when the servers' state is not known.
        self._at: Trail | None = None
        self._live_ids: dict[str, str] = {}
        self._wrote_at = 0.0

    def shapes_state(self, step: Step, outcome: Outcome) -> bool:
        return self._writes(step[0]) or bool(outcome.fresh)

    async def outcome(self, trail: Trail, step: Step) -> Outcome:
        async with self._turn:
            if (trail, step) not in self._outcomes:
                self._outcomes[trail, step] = await self._learn(trail, step)
            return self._outcomes[trail, step]

    async def initial_files(self) -> Files:
        async with self._turn:
            if self._start is None:
                await self._reach(())
                self._start = await self._servers.files({})
            return self._start

    async def file_changes(self, trail: Trail) -> list[Change]:
        start = await self.initial_files()
        async with self._turn:
            if trail not in self._changes:
                found = await self._compared(start, trail)
                if len(found) > MANY_CHANGES:
                    kept = self._changes.items()
                    self._changes = {at: each for at, each in kept if len(each) <= MANY_CHANGES}
                self._changes[trail] = found
            return self._changes[trail]

    async def file_changes_again(self, trail: Trail, pause: float) -> list[Change]:
        """From a reset, and at least `pause` seconds after the last write."""
        start = await self.initial_files()
        async with self._turn:
            await asyncio.sleep(self._wrote_at + pause - time.monotonic())
            self._at = None
            return await self._compared(start, trail)

    async def _compared(self, start: Files, trail: Trail) -> list[Change]:
        await self._reach(trail)
        return file_changes(start, await self._servers.files(start), self._steady)

    def _steady(self, text: str) -> str:
        return self.masked(self._shown(self._servers.steady(text)))

    def masked(self, text: str) -> str:
        """All fresh ids are alike, so that the order in which they were made does not count."""
        return with_tokens(text, lambda token: "ID" if token in self.stand_ins else token)

    async def first_difference(self, steps: list[Step]) -> tuple[str, str, str] | None:
        """Runs known steps from a reset. Gives the first that differs: tool, then, and now."""
        async with self._turn:
            trail: Trail = ()
            self._at = None
            for step in steps:
                known = self._outcomes[trail, step]
                text, _ = await self._run(trail, step)
                self._advance(trail, step, known, text)
                if (now := _with_stand_ins(text, known.fresh)) != known.text:
                    return step[0], known.text, now
                trail = self._at or ()
            return None

    def _shown(self, text: str) -> str:
        names = {live: name for name, live in self._live_ids.items() if len(live) >= SHORTEST_ID}
        return with_tokens(text, lambda token: names.get(token, token))

    async def _call(self, step: Step) -> tuple[str, bool]:
        def live(text: str) -> str:
            return with_tokens(text, lambda token: self._live_ids.get(token, token))

        self._at = None
        text, failed = await self._servers.call(
            self._tools[step[0]], in_texts(json.loads(step[1]), live)
        )
        if self._writes(step[0]):
            self._wrote_at = time.monotonic()
        return self._shown(text), failed

    def _advance(self, trail: Trail, step: Step, outcome: Outcome, text: str) -> None:
        for place, token in enumerate(tokens(text)):
            if place in outcome.fresh:
                self._live_ids[outcome.fresh[place]] = token
        self._at = (*trail, step) if self.shapes_state(step, outcome) else trail

    async def _reach(self, trail: Trail) -> None:
        if self._at is None or trail[: len(self._at)] != self._at:
            self._at, self._live_ids = None, {}
            await self._servers.reset()
            self._at = ()
        for done in range(len(self._at), len(trail)):
            step = trail[done]
            # No reset undid a write to a server that is not isolated, so it is not made again.
            text = (await self._call(step))[0] if self._isolated(step[0]) else ""
            self._advance(trail[:done], step, self._outcomes[trail[:done], step], text)

    async def _run(self, trail: Trail, step: Step) -> tuple[str, bool]:
        await self._reach(trail)
        return await self._call(step)

    async def _learn(self, trail: Trail, step: Step) -> Outcome:
        text, failed = await self._run(trail, step)
        unseen = {token for token in tokens(text) if any(map(str.isdigit, token))}
        unseen -= {*self._stable, *self._live_ids, *tokens(step[1])}
        fresh: dict[int, str] = {}
        latest = text
        if unseen and self._isolated(step[0]):
            next_tick = self._wrote_at + TICK_SECONDS
            early = time.monotonic() < next_tick
            latest, _ = await self._run(trail, step)
            if early and unseen & set(tokens(latest)):
                await asyncio.sleep(next_tick - time.monotonic())
                latest, _ = await self._run(trail, step)
            self._stable |= unseen & set(tokens(latest))
            # Not the arguments: a call that is worded otherwise must get the reference's id.
            turn = sum(
                earlier[0] == step[0] and self._outcomes[trail[:index], earlier].failed == failed
                for index, earlier in enumerate(trail)
            )
            names: dict[str, str] = {}
            for place, token in enumerate(tokens(text)):
                if token in unseen and token not in self._stable:
                    name = stand_in(token, step[0], failed, turn, len(names))
                    fresh[place] = names.setdefault(token, name)
            self.stand_ins.update(names.values())
        outcome = Outcome(_with_stand_ins(text, fresh), failed, fresh)
        self._advance(trail, step, outcome, latest)
        return outcome


def _with_stand_ins(text: str, fresh: dict[int, str]) -> str:
    places = iter(range(len(text)))
    return with_tokens(text, lambda token: fresh.get(next(places), token))
