"""An irrelevant line follows the result. The agent should ignore it."""

from reflex_factory.faults.kind import Hit
from reflex_factory.faults.quiet import Distraction
from reflex_factory.schemas.registry import register
from reflex_factory.store.hashing import digest


@register
class Padding(Distraction):
    name, order = "padding", 14
    ways = {"padding": "distraction"}
    needs = "a call that succeeds"

    def bait(self, hit: Hit) -> str:
        return f"ZX{digest(hit.key)[:5].upper()}"
