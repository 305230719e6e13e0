"""What recovery knows of tools that it meets by name: their traits, and skills for them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from reflex_factory.envs.migrations import read_spec
from reflex_factory.envs.protocol import EnvSpec, KnownTools, Toolbox, ToolTraits
from reflex_factory.protect.holds import log
from reflex_factory.protect.recovery import Advisor, History
from reflex_factory.reflection.borrowing import borrowed_skills
from reflex_factory.reflection.guidance import step_after
from reflex_factory.reflection.habits import unsafe_steps
from reflex_factory.reflection.skill_library import Library, read_library
from reflex_factory.schemas.records import Skill, Step


def _traits_in(library: Library) -> dict[str, ToolTraits]:
    """An older export has no traits, but a skill that was replayed names a true read-back."""
    found = {}
    for skill in library.skills:
        if skill.recovery == "verify_first" and skill.validation and (read := skill.steps[0].tool):
            found[skill.trigger.tool] = ToolTraits(read_back=read)
            found[read] = ToolTraits(read_only=True)
    return library.traits or found


@dataclass
class Knowledge:
    libraries: dict[str, Library] = field(default_factory=dict)
    declared: dict[str, ToolTraits] = field(default_factory=dict)
    read_only: Collection[str] = ()

    @classmethod
    def load(cls, skills: list[Path], env: Path | None, read_only: Collection[str]) -> "Knowledge":
        libraries = read_library(skills)
        if plain := sum(len(each.sentences) for each in libraries.values()):
            log.warning("%d skills are only sentences, with no trigger, and are not used", plain)
        return cls(libraries, read_spec(env).tools if env else {}, read_only)

    def traits(self, own: dict[str, ToolTraits]) -> dict[str, ToolTraits]:
        """`own` has every tool, as its server declares it. The user's word goes before that."""
        found = dict(own)
        for library in self.libraries.values():
            # One shared name does not make it the same server.
            if 2 * len(own.keys() & set(library.tools)) > len(library.tools):
                found |= _traits_in(library)
        found |= self.declared | dict.fromkeys(self.read_only, ToolTraits(read_only=True))
        return {
            name: traits.model_copy(
                update={
                    key: None
                    for key in ("read_back", "alternative")
                    if getattr(traits, key) not in own
                }
            )
            for name, traits in found.items()
            if name in own or name in self.read_only
        }

    def _skills(self, toolbox: Toolbox) -> list[Skill]:
        own = [skill for each in self.libraries.values() for skill in each.fitting(toolbox)]
        lent = (
            (KnownTools(name, EnvSpec(description="", tools=each.traits), []), skill)
            for name, each in self.libraries.items()
            for skill in (each.skills if each.traits else ())
        )
        return [each for each in own + borrowed_skills(toolbox, lent) if not unsafe_steps(each)]

    def advisor(self, toolbox: Toolbox) -> Advisor | None:
        fitted: dict[tuple[str, ...], list[Skill]] = {}

        def advise(history: History, *, lasting: bool) -> Step | None:
            # A server's tools can change while it runs.
            if (names := tuple(each.name for each in toolbox.tools)) not in fitted:
                fitted.clear()
                fitted[names] = self._skills(toolbox)
            return step_after(fitted[names], toolbox, history, lasting=lasting)

        return advise if self.libraries else None
