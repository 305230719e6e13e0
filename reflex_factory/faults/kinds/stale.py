"""The result is from before the agent's last write. The agent should read again."""

from reflex_factory.faults.kind import Hit, result_in
from reflex_factory.faults.quiet import FalseResult
from reflex_factory.schemas.records import Strike
from reflex_factory.schemas.registry import register
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.store.hashing import digest


@register
class Stale(FalseResult):
    name, order = "stale", 11
    ways = {"before_write": "doubtful"}
    needs = f"{FalseResult.needs}, after a write that changes it"
    reads_past = True

    def is_recoverable(self, strike: Strike, traits: ToolTraits, *, after_write: bool) -> bool:
        return traits.read_only and after_write

    async def shown(self, hit: Hit, truth: str) -> str | None:
        call, past = hit.call, hit.state.past
        if not hit.spec.traits(call.name).read_only:
            return None
        if not past.before_write:
            return past.reads.get(digest(call.name, call.arguments))
        earlier = await result_in(past.before_write, call, hit.env)
        return None if earlier.error else earlier.content
