"""How common each family is, and the wordings that the user's logs add."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import get_args

from reflex_factory.faults.kind import cue_of, kind_named
from reflex_factory.faults.wording import pool_wordings
from reflex_factory.schemas.logged import Wording
from reflex_factory.schemas.messages import FAMILIES, Family
from reflex_factory.schemas.records import FORMAT_VERSION, Strike, WordingPool
from reflex_factory.schemas.registry import FAULT_KINDS
from reflex_factory.store.hashing import digest

# Percent of the 24,510 errors that the Agent-Reflex paper found in real tool returns.
OBSERVED_SHARES: dict[Family, float] = {
    "unavailable": 33.57,
    "auth": 17.90,
    "timeout": 14.69,
    "not_found": 10.47,
    "invalid_input": 10.24,
    "execution": 8.28,
    "rate_limit": 4.55,
    "connection": 0.29,
}


def _among(tool: str, logged: list[str]) -> bool:
    """Clients put the server's name first, as in mcp__shop__pay."""
    return any(tool in (each, each.rpartition("__")[2]) for each in logged)


@dataclass(frozen=True)
class Catalog:
    """The built-in wordings and shares, under those of the user's logs."""

    logged: list[Wording] = field(default_factory=list)
    # Only the faults that the logs hold are drawn.
    replay: bool = False

    def offers(self, strike: Strike, tools: Collection[str]) -> bool:
        """A logged fault strikes its own tool, or any if the environment has none of that name."""
        for wording in self.logged if self.replay else ():
            own = [name for name in tools if _among(name, wording.tools)]
            same = (wording.category, wording.cue) == (strike.family, cue_of(strike))
            if wording.pool and same and (strike.tool in own or not own):
                return True
        return not self.replay

    def weights(self, mode: str) -> dict[Family, float]:
        counts = Counter[str]()
        for wording in self.logged:
            counts[wording.category] += wording.count
        seen = any(counts[family] for family in FAMILIES)
        if mode == "uniform" or (mode == "auto" and not seen):
            return dict.fromkeys(FAMILIES, 1.0)
        # One more of each, so that a family that the logs lack is rare and not impossible.
        return {family: counts[family] + 1.0 for family in FAMILIES} if seen else OBSERVED_SHARES

    @cached_property
    def _usable(self) -> dict[tuple[str, WordingPool], list[Wording]]:
        usable = defaultdict(list)
        for wording in self.logged:
            if wording.pool:
                usable[f"{wording.category}/{wording.cue}", wording.pool].append(wording)
        return dict(usable)

    def wordings_for(self, tool: str, pool: WordingPool, key: object) -> dict[str, str]:
        """One for each family and cue that the logs have; the tool's own, if it has any."""
        chosen = {}
        for (slot, their_pool), options in self._usable.items():
            if their_pool == pool:
                fitting = [each for each in options if _among(tool, each.tools)] or options
                draw = random.Random(digest(key, slot))
                chosen[slot] = draw.choices(fitting, [each.count for each in fitting])[0].text
        return chosen

    def described(self, mode: str) -> dict[str, object]:
        weights = self.weights(mode)
        return {
            "format_version": FORMAT_VERSION,
            "shares": {
                name: round(each / sum(weights.values()), 4) for name, each in weights.items()
            },
            "observed_shares": OBSERVED_SHARES,
            "cues": {
                name: kind.ways for name in FAULT_KINDS if not (kind := kind_named(name)).quiet
            },
            "wordings": {
                family: {
                    cue: {pool: pool_wordings(pool)[family][cue] for pool in get_args(WordingPool)}
                    for cue in cues
                }
                for family, cues in pool_wordings("train").items()
            },
            "logged_wordings": [each for each in self.logged if each.pool],
        }
