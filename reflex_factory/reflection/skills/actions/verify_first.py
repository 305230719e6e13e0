"""Read whether a write happened, and repeat it only if it did not."""

from reflex_factory.reflection.skills.action import Aftermath, SkillAction, Steps
from reflex_factory.reflection.skills.phrases import phrased_step
from reflex_factory.schemas.logged import LoggedIncident
from reflex_factory.schemas.messages import UNCERTAIN_WRITE_CUES
from reflex_factory.schemas.records import Step
from reflex_factory.schemas.registry import register
from reflex_factory.schemas.trait_rules import looks_read_only


def _verifying(write: str, read: str) -> tuple[Step, ...]:
    """Return the steps: read, repeat the write if it is missing, and report it if it is there."""
    return (
        phrased_step("verify", write, read),
        phrased_step("retry", write, write, "write_missing"),
        phrased_step("found", write, None, "write_found"),
    )


@register
class VerifyFirst(SkillAction):
    name, order = "verify_first", 2
    # A blind retry passes whenever the write happened not to commit. That luck must not outvote it.
    prevails = True
    corrections = {
        "direct": ["Use {other} to see whether it went through before you redo anything."],
        "hint": ["It might have gone through anyway. Can you look?"],
        "wrong": ["It surely failed. Send it again without looking."],
    }

    def from_pair(self, after: Aftermath) -> Steps:
        if not after.checks_write:
            return None
        write, first, traits = after.failed.name, after.calls[0].name, after.spec.traits
        read = first if traits(first).read_only else traits(write).read_back
        return _verifying(write, read) if read else ()

    def from_log(self, span: LoggedIncident) -> Steps:
        read = span.counterpart
        if (
            read
            and span.cue in UNCERTAIN_WRITE_CUES
            and looks_read_only(read)
            and not looks_read_only(span.tool)
        ):
            return _verifying(span.tool, read)
        return None
