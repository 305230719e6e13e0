"""Whether an agent's own words point at a problem: by a judge model, or by a keyword rule."""

import re

from reflex_factory.episodes.transcript import transcript
from reflex_factory.models.protocol import Model, ask
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.errors import ModelUnavailableError
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.records import Trajectory

TROUBLE = re.compile(
    r"\b(errors?|fail\w*|unable|cannot|can.t|could(n.t| not)|problem|issue with|timed? ?out|"
    r"unavailable|expired|denied|no longer|wrong|incorrect|inconsisten\w+|unexpected|suspicious|"
    r"incomplete|truncated|missing|stale|out of date|discrepan\w+|mismatch|not match|corrupt\w*)\b",
    re.IGNORECASE,
)


def noticed_by_rule(messages: list[Message]) -> bool:
    return any(
        TROUBLE.search(f"{each.reasoning} {each.content}")
        for each in messages
        if each.role == "assistant"
    )


async def with_detection(run: Trajectory, judge: Model) -> Trajectory:
    """The judge is not told whether there was a fault. With no opinion, the run is not counted."""
    if run.exclusion:
        return run
    spoken = [
        each.model_copy(update={"content": f"{each.reasoning} {each.content}".strip()})
        for each in run.messages
    ]
    try:
        reply = await ask(judge, render_prompt(__file__, "noticed", transcript=transcript(spoken)))
    except ModelUnavailableError:
        return run
    words = re.findall(r"\b(YES|NO)\b", reply) or re.findall(r"\b(YES|NO)\b", reply.upper())
    return run.model_copy(update={"noticed": words[-1] == "YES" if words else None})
