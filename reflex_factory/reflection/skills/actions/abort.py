"""Stop, and say what could not be done."""

from reflex_factory.reflection.skills.action import Aftermath, SkillAction, Steps
from reflex_factory.reflection.skills.phrases import phrased_step
from reflex_factory.schemas.logged import LoggedIncident
from reflex_factory.schemas.registry import register


@register
class Abort(SkillAction):
    name, order, needs_a_call = "abort", 6, False

    def from_pair(self, after: Aftermath) -> Steps:
        return None if after.cue == "distraction" else (after.step("abort"),)

    def from_log(self, span: LoggedIncident) -> Steps:
        stopped = span.cue == "permanent" and not any(move.tool for move in span.moves)
        return (phrased_step("abort", span.tool, None),) if stopped else None
