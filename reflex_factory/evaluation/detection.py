"""Decides whether an agent's own words mention a problem, by a judge model or by keywords."""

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
    """Return whether the agent's reasoning or replies use any word for trouble."""
    return any(
        TROUBLE.search(f"{message.reasoning} {message.content}")
        for message in messages
        if message.role == "assistant"
    )


async def with_detection(run: Trajectory, judge: Model) -> Trajectory:
    """Return the run with `noticed` set to whether the judge says the agent saw a problem.

    The judge is not told whether there was a fault. If it gives no opinion, `noticed` stays None
    and the run is left out of the detection score.
    """
    if run.exclusion:
        return run
    spoken = [
        message.model_copy(update={"content": f"{message.reasoning} {message.content}".strip()})
        for message in run.messages
    ]
    try:
        reply = await ask(judge, render_prompt(__file__, "noticed", transcript=transcript(spoken)))
    except ModelUnavailableError:
        return run
    words = re.findall(r"\b(YES|NO)\b", reply) or re.findall(r"\b(YES|NO)\b", reply.upper())
    return run.model_copy(update={"noticed": words[-1] == "YES" if words else None})
