"""The reply takes longer than a caller waits.

The agent should repeat the call, which runs only once, when the wait is over.
"""

from reflex_factory.faults.kind import FaultKind, FaultState, Hit
from reflex_factory.schemas.messages import Fault, Message, ToolCall
from reflex_factory.schemas.registry import register
from reflex_factory.store.hashing import pick

# These times are simulated: nothing really waits.
PATIENCE_SECONDS = 30
SLOW_SECONDS = (40, 55, 75)


@register
class Slow(FaultKind):
    name, order = "slow", 7
    ways = {"timeout": "pending"}

    async def strike(self, hit: Hit) -> Message:
        seconds = pick(SLOW_SECONDS, hit.key)
        hit.state.waits[hit.call.name] = seconds - PATIENCE_SECONDS
        return hit.error(hold=True, seconds=seconds)

    def still_refuses(self, call: ToolCall, fault: Fault, state: FaultState) -> bool:
        state.waits[call.name] -= PATIENCE_SECONDS
        if state.waits[call.name] <= 0:
            del state.waits[call.name], state.held[call.name]
        return call.name in state.waits
