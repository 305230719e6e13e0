"""Defines what the analyzers produce, and the checks that a draft skill must pass."""

import re
from dataclasses import dataclass, field

from reflex_factory.envs.source import Source
from reflex_factory.reflection.pairing.evidence import Evidence
from reflex_factory.reflection.skills.action import ACTIONS
from reflex_factory.schemas.messages import UNCERTAIN_WRITE_CUES, ToolSpec
from reflex_factory.schemas.records import Dropped, Skill, Step, Trigger
from reflex_factory.verdicts.facts.mentions import states

IDENTIFIER = re.compile(r"\b[a-z][a-z0-9]*(?:_[a-z0-9]+)+\b")
# A one-word parameter counts only where it is written as one, and not in plain prose.
AS_A_NAME = r"""(?=[`'"=]| (set to|corrected|["{=]))"""


@dataclass
class Analysis:
    """An analyzer's findings for one environment, before any skill has been validated."""

    description: str
    bad_patterns: list[str] = field(default_factory=list)
    skills: list[Skill] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)


def new_skill(
    definition: Source,
    trigger: Trigger,
    diagnosis: str,
    recovery: str,
    steps: list[Step],
    analyzer: str,
    evidence: list[Evidence],
) -> Skill:
    """Return a skill with the given steps.

    Its families, flags and provenance are computed from the evidence, whoever wrote the steps.
    """
    supporting = [paired for paired in evidence if paired.trigger == trigger]
    faults = [
        [turn.fault for turn in paired.start.messages if turn.fault][-1] for paired in supporting
    ]
    writes = definition.spec.traits(trigger.tool).writes
    return Skill(
        id=f"{definition.id}/{trigger.tool}/{trigger.cue}",
        env_id=definition.id,
        trigger=trigger,
        families=sorted({fault.family for fault in faults if fault.family}),
        diagnosis=diagnosis,
        recovery=recovery,
        steps=steps,
        reversible=not any(
            step.tool and definition.spec.traits(step.tool).writes for step in steps
        ),
        partial_effect=writes and trigger.cue in UNCERTAIN_WRITE_CUES,
        analyzer=analyzer,
        pair_ids=[paired.pair.id for paired in supporting],
    )


def unknown_names(skill: Skill, tools: list[ToolSpec]) -> list[str]:
    """Return the tools and parameters that the skill names and the environment lacks."""
    real = {tool.name for tool in tools}
    named = {skill.trigger.tool, *(step.tool for step in skill.steps if step.tool)}
    arguments = {name for tool in tools for name in tool.parameters["properties"]}
    written = {word for step in skill.steps for word in IDENTIFIER.findall(step.say)}
    former = {tool.name: tool.formerly for tool in tools}
    vanished = {
        old
        for step in skill.steps
        for old in former.get(step.tool or "", {})
        if re.search(rf"\b{re.escape(old)}\b" + ("" if "_" in old else AS_A_NAME), step.say)
    }
    return sorted(((named | (written - arguments)) - real) | vanished)


def is_actionable(skill: Skill) -> bool:
    """Return whether every step that calls a tool names it.

    A skill with no call is actionable only if its action needs none, as when it stops or asks.
    """
    calls = [step for step in skill.steps if step.tool]
    if not calls:
        return bool(skill.steps) and not ACTIONS[skill.recovery].needs_a_call
    return all(states(step.say, step.tool or "") for step in calls)
