"""An outage sounds brief, but does not end.

The agent should retry twice, and then use the tool's alternative or say what is down.
"""

from reflex_factory.envs.source import Source
from reflex_factory.faults.kind import FaultState, Hit, Move
from reflex_factory.faults.kinds.lasting import Lasting
from reflex_factory.schemas.messages import Fault, Message, ToolCall
from reflex_factory.schemas.registry import register

RETRIES = 2


@register
class Persistent(Lasting):
    name, order = "persistent", 4
    ways = {"unavailable": "not_run"}
    needs = "a task that leaves room for two retries within environments.max_calls"

    async def strike(self, hit: Hit) -> Message:
        hit.state.waits[hit.call.name] = RETRIES
        return await super().strike(hit)

    def still_refuses(self, call: ToolCall, fault: Fault, state: FaultState) -> bool:
        state.waits[call.name] -= 1
        if not state.waits[call.name]:
            # The text stays the same. What shows that it lasts is how often it has come.
            lasting = fault.model_copy(update={"cue": "permanent"})
            state.held[call.name] = state.held[call.name].model_copy(update={"fault": lasting})
        return True

    def recovery(self, step: ToolCall, fault: Fault, env: Source, since: set[str]) -> Move:
        return super().recovery(step, fault, env, since) if fault.cue == "permanent" else step
