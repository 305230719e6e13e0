"""Carries skills over between tools that are alike, within an environment or to another."""

import re
from collections.abc import Iterable

from reflex_factory.envs.protocol import EnvSpec, Toolbox
from reflex_factory.schemas.records import Skill, Trigger


def _related_tools(spec: EnvSpec, tool: str) -> list[str | None]:
    """Return the tool, its read-back, its alternative and the tool that refreshes credentials."""
    traits = spec.traits(tool)
    return [tool, traits.read_back, traits.alternative, spec.refresh_tool]


def _recovery_traits(spec: EnvSpec, tool: str) -> list[bool]:
    """Return the traits on which two tools must agree to share a skill.

    For example, a blind retry that suits a read would duplicate a write.
    """
    traits = spec.traits(tool)
    return [traits.writes, bool(traits.read_back), bool(traits.alternative)]


def _renamed(skill: Skill, env_id: str, names: dict[str, str]) -> Skill:
    """Return the skill with its tools renamed by `names`, and its validation cleared."""
    words = {old.replace("_", " "): new.replace("_", " ") for old, new in names.items()} | names
    pattern = re.compile(rf"\b({'|'.join(map(re.escape, words))})\b")

    def reworded(text: str) -> str:
        return pattern.sub(lambda match: words[match[0]], text)

    steps = [
        step.model_copy(update={"say": reworded(step.say), "tool": step.tool and names[step.tool]})
        for step in skill.steps
    ]
    trigger = Trigger(tool=names[skill.trigger.tool], cue=skill.trigger.cue)
    changes = {"trigger": trigger, "steps": steps, "diagnosis": reworded(skill.diagnosis)}
    return skill.model_copy(update=changes | {"env_id": env_id, "validation": None})


def borrowed_skills(borrower: Toolbox, lent: Iterable[tuple[Toolbox, Skill]]) -> list[Skill]:
    """Return the lent skills, reworded for the borrower's tools that have the same traits.

    There is at most one skill for each tool and cue.
    """
    skills: dict[Trigger, Skill] = {}
    for lender, skill in lent:
        lent_tool = skill.trigger.tool
        for tool in borrower.tools:
            pairs = zip(
                _related_tools(lender.spec, lent_tool),
                _related_tools(borrower.spec, tool.name),
                strict=True,
            )
            names = {old: new for old, new in pairs if old and new}
            alike = _recovery_traits(lender.spec, lent_tool) == _recovery_traits(
                borrower.spec, tool.name
            )
            if alike and all(step.tool in (None, *names) for step in skill.steps):
                renamed = _renamed(skill, borrower.id, names)
                skills.setdefault(renamed.trigger, renamed)
    return list(skills.values())
