"""A judge model gives a second opinion on a run. It never sees the reference answer."""

import re

from reflex_factory.episodes.transcript import transcript
from reflex_factory.models.protocol import Model, ask
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.errors import ModelUnavailableError
from reflex_factory.schemas.records import Trajectory


async def judged(trajectory: Trajectory, judge: Model) -> Trajectory:
    """Return the run with the judge's opinion, or as excluded if the judge cannot be reached."""
    if trajectory.exclusion:
        return trajectory
    try:
        reply = await ask(
            judge, render_prompt(__file__, "judge", transcript=transcript(trajectory.messages))
        )
    except ModelUnavailableError as error:
        excluded = {
            "outcome": "excluded",
            "success": None,
            "verdict": None,
            "cause": "judge failure",
        }
        return trajectory.model_copy(update=excluded | {"exclusion": f"judge: {error}"})
    # A reply with neither word is no opinion, which leaves the verifier's verdict standing.
    # In its reasons a judge also writes that the agent "did not fail", so capitals go first.
    words = re.findall(r"\b(PASS|FAIL)", reply) or re.findall(r"\b(PASS|FAIL)", reply.upper())
    return trajectory.model_copy(update={"judge_success": words[-1] == "PASS" if words else None})
