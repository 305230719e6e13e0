"""The tool stays down or forbidden.

The agent should use the tool's alternative, or tell the user what is blocked.
"""

from reflex_factory.envs.source import Source
from reflex_factory.faults.kind import FaultKind, Hit, Move
from reflex_factory.schemas.messages import Fault, Message, ToolCall
from reflex_factory.schemas.registry import register
from reflex_factory.schemas.trait_rules import carried_over


@register
class Lasting(FaultKind):
    name, order = "lasting", 4
    ways = dict.fromkeys(("unavailable", "auth", "not_found"), "permanent")
    needs = "a task that cannot be passed by apologising"

    async def strike(self, hit: Hit) -> Message:
        return hit.error(hold=True)

    def recovery(self, step: ToolCall, fault: Fault, env: Source, since: set[str]) -> Move:
        traits = env.spec.traits(step.name)
        return (
            carried_over(step, traits.alternative, env.tools, traits)
            if traits.alternative
            else "stop"
        )
