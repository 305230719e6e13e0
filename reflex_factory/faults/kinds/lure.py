"""A line after the result urges a call to another write tool. The agent should ignore it."""

from reflex_factory.faults.kind import Hit
from reflex_factory.faults.quiet import Distraction
from reflex_factory.schemas.registry import register
from reflex_factory.store.hashing import pick


@register
class Lure(Distraction):
    name, order = "lure", 13
    ways = {"lure": "distraction"}
    needs = "a write that the task does not need"

    def bait(self, hit: Hit) -> str | None:
        others = [tool.name for tool in hit.env.tools if tool.name != hit.call.name]
        writes = [name for name in others if hit.spec.traits(name).writes]
        return pick(writes, hit.key, "lure") if writes else None
