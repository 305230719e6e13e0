"""Use another tool that does the same job."""

from reflex_factory.reflection.skills.action import Aftermath, SkillAction, Steps
from reflex_factory.reflection.skills.phrases import phrased_step
from reflex_factory.schemas.logged import LoggedIncident
from reflex_factory.schemas.registry import register


@register
class Switch(SkillAction):
    name, order = "switch", 4
    corrections = {
        "direct": ["Forget {tool} and use {other} for this.", "Try {other} instead."],
        "hint": ["Is there another tool that has this information?"],
    }

    def from_pair(self, after: Aftermath) -> Steps:
        return (after.step("switch", after.calls[0].name),) if after.calls else None

    def from_log(self, span: LoggedIncident) -> Steps:
        down = span.cue in ("permanent", "not_run", "outcome_unknown") and not span.cure
        other = span.counterpart
        return (phrased_step("switch", span.tool, other),) if down and other else None
