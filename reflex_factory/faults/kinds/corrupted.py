"""A value in the result is wrong, though its layout is right. The agent should read again."""

import json

from reflex_factory.envs.results import form_of
from reflex_factory.faults.distortion import lost_values
from reflex_factory.faults.quiet import FalseResult
from reflex_factory.schemas.messages import Fault, Message
from reflex_factory.schemas.registry import register
from reflex_factory.verdicts.facts.mentions import states


@register
class Corrupted(FalseResult):
    name, order = "corrupted", 9
    ways = dict.fromkeys(("number", "lost_item", "swapped"), "doubtful")
    needs = f"{FalseResult.needs}; for training, one that contradicts the conversation"

    def is_noticeable(self, fault: Fault, shown: str, before: list[Message]) -> bool:
        """Return whether a swap put a word in a number's place, or a lost value was seen before."""
        lost = lost_values(fault.truth or "", shown)
        if fault.form == "swapped" and len({"9" in form_of(value) for value in lost}) > 1:
            return True
        calls = [call.arguments for message in before for call in message.tool_calls]
        conversation = " ".join(
            [*(message.content for message in before), json.dumps(calls, ensure_ascii=False)]
        )
        return any(states(conversation, value) for value in lost if value)
