"""Only the user knows the new id, or may approve the write. The agent should ask first."""

from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.faults.kind import Hit, cue_of
from reflex_factory.faults.kinds.fixable import Fixable
from reflex_factory.schemas.messages import Message, ToolCall
from reflex_factory.schemas.records import Strike
from reflex_factory.schemas.registry import register


@register
class NeedsUser(Fixable):
    name, order = "needs_user", 8
    ways = {"not_found": "ask_fact", "auth": "ask_approval"}
    needs = "a write, or a tool with an id_argument"

    def applies(self, strike: Strike, call: ToolCall, spec: EnvSpec) -> bool:
        approval = cue_of(strike) == "ask_approval"
        return spec.traits(call.name).writes if approval else super().applies(strike, call, spec)

    async def strike(self, hit: Hit) -> Message:
        if cue_of(hit.strike) == "ask_approval":
            # The error is not held: as in real systems, nothing stops a retry without approval.
            return hit.error()
        return await (hit.run() if hit.live else super().strike(hit))
