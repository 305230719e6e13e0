"""Ask the user for a fact or an approval."""

from reflex_factory.reflection.skills.action import Aftermath, SkillAction, Steps
from reflex_factory.reflection.skills.phrases import phrased_step
from reflex_factory.schemas.logged import LoggedIncident
from reflex_factory.schemas.registry import register


@register
class AskUser(SkillAction):
    name, order, needs_a_call = "ask_user", 5, False
    corrections = {
        "direct": ["If you need something from me, just ask."],
        "hint": ["Is there anything that you need from me?"],
    }

    def from_pair(self, after: Aftermath) -> Steps:
        return (after.step(after.cue),) if after.cue in ("ask_fact", "ask_approval") else None

    def from_log(self, span: LoggedIncident) -> Steps:
        return (phrased_step("ask", span.tool, None),) if span.cure and span.asked else None
