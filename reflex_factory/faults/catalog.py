"""Says how common each family of errors is, and which wordings the user's logs add."""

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

# Each family's percentage of the 24,510 real tool errors that the Agent-Reflex paper found.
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


def _is_logged_tool(tool: str, logged: list[str]) -> bool:
    """Return whether the logs name this tool, alone or after a server, as in mcp__shop__pay."""
    return any(tool in (name, name.rpartition("__")[2]) for name in logged)


@dataclass(frozen=True)
class Catalog:
    """Holds the error wordings from the user's logs, which go before the built-in ones."""

    logged: list[Wording] = field(default_factory=list)
    # If true, only the faults that occur in the logs are drawn.
    replay: bool = False

    def offers(self, strike: Strike, tools: Collection[str]) -> bool:
        """Return whether a strike may be drawn. Any may, unless only logged faults are replayed.

        A logged fault strikes its own tool, or any tool if the environment has none of that name.
        """
        for wording in self.logged if self.replay else ():
            own = [name for name in tools if _is_logged_tool(name, wording.tools)]
            same = (wording.category, wording.cue) == (strike.family, cue_of(strike))
            if wording.pool and same and (strike.tool in own or not own):
                return True
        return not self.replay

    def weights(self, mode: str) -> dict[Family, float]:
        """Return how often to draw each family, under the setting `faults.families`."""
        counts = Counter[str]()
        for wording in self.logged:
            counts[wording.category] += wording.count
        seen = any(counts[family] for family in FAMILIES)
        if mode == "uniform" or (mode == "auto" and not seen):
            return dict.fromkeys(FAMILIES, 1.0)
        # Add-one smoothing, so that a family that the logs lack is rare and not impossible.
        return {family: counts[family] + 1.0 for family in FAMILIES} if seen else OBSERVED_SHARES

    @cached_property
    def _logged_by_slot(self) -> dict[tuple[str, WordingPool], list[Wording]]:
        """Return the logged wordings that may be injected, by "family/cue" and pool."""
        usable = defaultdict(list)
        for wording in self.logged:
            if wording.pool:
                usable[f"{wording.category}/{wording.cue}", wording.pool].append(wording)
        return dict(usable)

    def wordings_for(self, tool: str, pool: WordingPool, key: object) -> dict[str, str]:
        """Draw one logged wording for each family and cue, preferring the tool's own."""
        chosen = {}
        for (slot, logged_pool), options in self._logged_by_slot.items():
            if logged_pool == pool:
                fitting = [
                    wording for wording in options if _is_logged_tool(tool, wording.tools)
                ] or options
                draw = random.Random(digest(key, slot))
                chosen[slot] = draw.choices(fitting, [wording.count for wording in fitting])[0].text
        return chosen

    def described(self, mode: str) -> dict[str, object]:
        """Return the shares, cues and wordings in the form that catalog.json stores."""
        weights = self.weights(mode)
        return {
            "format_version": FORMAT_VERSION,
            "shares": {
                name: round(weight / sum(weights.values()), 4) for name, weight in weights.items()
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
            "logged_wordings": [wording for wording in self.logged if wording.pool],
        }
