"""Correct the call, or first make another that it depends on."""

from reflex_factory.reflection.skills.action import Aftermath, SkillAction, Steps
from reflex_factory.reflection.skills.phrases import fill, phrased_step, phrases
from reflex_factory.schemas.logged import LoggedIncident
from reflex_factory.schemas.records import Step
from reflex_factory.schemas.registry import register


@register
class FixCall(SkillAction):
    name, order = "fix_call", 3
    corrections = {
        "direct": ["Use {other} to put right what the error says, then finish the job."],
        "hint": ["The error says what is wrong. Can you fix that?"],
    }

    def from_pair(self, after: Aftermath) -> Steps:
        tool, called = after.failed.name, [call.name for call in after.calls]
        if tool not in called:
            return None
        if called[0] == tool:
            return (after.step("retry" if after.cue == "renamed" else "correct", tool),)
        return after.step("prepare", called[0]), after.step("retry", tool)

    def from_log(self, span: LoggedIncident) -> Steps:
        if span.cure is None or span.asked:
            return None
        again = phrased_step("retry", span.tool, span.tool)
        if changed := " and ".join(span.cure.changed):
            again = Step(
                say=fill(phrases().step["amend"], tool=span.tool, other=changed), tool=span.tool
            )
        helper = span.helper
        return (phrased_step("prepare", span.tool, helper.tool), again) if helper else (again,)
