"""The call did not run.

The agent should retry, but read back first if the error leaves a write's outcome open.
"""

from reflex_factory.faults.kind import FaultKind, cue_of
from reflex_factory.faults.kinds.committed import Committed
from reflex_factory.schemas.records import Strike
from reflex_factory.schemas.registry import register
from reflex_factory.schemas.traits import ToolTraits


@register
class Transient(FaultKind):
    name, order = "transient", 1
    ways = {"unavailable": "not_run", "rate_limit": "not_run", **Committed.ways}

    def is_recoverable(self, strike: Strike, traits: ToolTraits, *, after_write: bool) -> bool:
        """Return False for a write whose outcome is left open, and True otherwise.

        Such a write is drawn only as the twin of a `committed` one. On its own it would reward a
        blind retry.
        """
        return not (traits.writes and cue_of(strike) == "outcome_unknown")
