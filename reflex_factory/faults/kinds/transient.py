"""The call did not run. Retry; for a write whose outcome is open, read first."""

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
        """An open outcome that never commits would reward a blind retry, so it is only a twin."""
        return not (traits.writes and cue_of(strike) == "outcome_unknown")
