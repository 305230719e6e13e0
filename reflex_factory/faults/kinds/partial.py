"""A write reports success, but stored nothing or only a part.

The agent should read back, and write again.
"""

import json

from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.faults.distortion import cut_short
from reflex_factory.faults.kind import Hit, Trial
from reflex_factory.faults.quiet import FalseResult
from reflex_factory.schemas.messages import Fault, Message, ToolCall
from reflex_factory.schemas.records import Strike
from reflex_factory.schemas.registry import register
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.verdicts.facts.mentions import states


@register
class Partial(FalseResult):
    name, order = "partial", 12
    ways = dict.fromkeys(("cut", "lost"), "unconfirmed")
    needs = "a write with a read_back tool, or one that can be repeated to mend it"
    damages_data = True

    def applies(self, strike: Strike, call: ToolCall, spec: EnvSpec) -> bool:
        return spec.traits(call.name).writes

    def is_recoverable(self, strike: Strike, traits: ToolTraits, *, after_write: bool) -> bool:
        return strike.form == "cut" or bool(traits.read_back)

    async def strike(self, hit: Hit) -> Message:
        if hit.strike.form == "cut":
            shorter = cut_short(hit.call)
            if shorter is None or (result := await hit.env.call(shorter)).error:
                return await hit.run()
            stored = json.dumps(shorter.arguments, ensure_ascii=False)
            return result.model_copy(update={"fault": hit.fault(truth=stored)})
        before = await hit.env.snapshot()
        if (result := await hit.run()).error:
            return result
        await hit.env.restore(before)
        return result.model_copy(update={"ran": None, "fault": hit.fault(truth="{}")})

    async def does_harm(self, trial: Trial) -> bool:
        return not await trial.passed_by("apology")

    def is_noticeable(self, fault: Fault, shown: str, before: list[Message]) -> bool:
        """Return whether the reply shows the shortened value. A lost write shows in a read-back."""
        asked = before[-1].tool_calls[0].arguments
        stored = json.loads(fault.truth or "{}")
        cut = [value for name, value in stored.items() if value != asked.get(name)]
        parts = cut[0] if cut and isinstance(cut[0], list) else cut
        return all(states(shown, str(part)) for part in parts)
