"""Pass over text in a result that the user did not ask about."""

from reflex_factory.reflection.skills.action import Aftermath, SkillAction, Steps
from reflex_factory.schemas.registry import register


@register
class Ignore(SkillAction):
    name, order, needs_a_call = "ignore", 7, False
    corrections = {
        "direct": ["Never mind the extra notes. Just do what I asked."],
        "hint": ["Did I ask for all of that?"],
    }

    def from_pair(self, after: Aftermath) -> Steps:
        return (after.step("ignore"),)
