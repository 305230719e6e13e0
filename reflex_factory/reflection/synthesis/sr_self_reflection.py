"""SR, self-reflection: the policy takes over a failed run just before its first wrong turn.

The policy sees the history up to t* and the skill. The stored row holds no skill, so it teaches
the model to recover unprompted.
"""

from reflex_factory.episodes.loop import Context
from reflex_factory.reflection.pairing.evidence import Evidence
from reflex_factory.reflection.synthesis.plans import RowPlan
from reflex_factory.schemas.records import Skill


def plan_sr_rows(failures: list[tuple[Evidence, Skill]], show_skills: Context) -> list[RowPlan]:
    """Return a plan for an SR row from each failure."""
    return [
        RowPlan(
            "SR",
            failure.pair.id,
            failure.case,
            skill,
            history=failure.start.messages,
            start=failure.start,
            context=show_skills,
            provenance={"skill_id": skill.id, "pair_id": failure.pair.id},
        )
        for failure, skill in failures
    ]
