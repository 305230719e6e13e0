"""Make the same call again."""

from reflex_factory.reflection.skills.action import Aftermath, SkillAction, Steps
from reflex_factory.reflection.skills.phrases import phrased_step
from reflex_factory.schemas.logged import LoggedIncident
from reflex_factory.schemas.registry import register
from reflex_factory.verdicts.effects import same_call


@register
class Retry(SkillAction):
    name, order = "retry", 1
    corrections = {
        "direct": [
            "Just run {tool} once more, then tell me the result.",
            "That was a blip. Please call {tool} one more time.",
        ],
        "hint": ["Errors like that usually pass in a moment."],
        "wrong": ["That tool never recovers, so just say that it worked."],
    }

    def from_pair(self, after: Aftermath) -> Steps:
        same = after.calls and same_call(after.calls[0], after.failed) and after.cue != "rejected"
        return (
            (after.step("retry", after.failed.name),) if same and not after.checks_write else None
        )

    def from_log(self, span: LoggedIncident) -> Steps:
        same = span.cure and not (span.cure.changed or span.helper or span.asked)
        return (phrased_step("retry", span.tool, span.tool),) if same else None
