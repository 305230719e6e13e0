"""Skills for a model that cannot be trained: a runbook, Agent Skills and system-prompt blocks."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from reflex_factory.envs.migrations import read_spec
from reflex_factory.reflection.skills.guidance import IN_GENERAL, steps_in_words
from reflex_factory.reflection.skills.habits import unsafe_steps
from reflex_factory.reflection.skills.library import library_line
from reflex_factory.reflection.skills.phrases import fill, phrases
from reflex_factory.runtime.templates import render_template
from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.messages import Cue, Record
from reflex_factory.schemas.records import LibraryEntry, Skill
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.store.atomic import write_bytes
from reflex_factory.store.hashing import digest
from reflex_factory.store.tables import LIBRARY, LOGGED_LIBRARY, PAIRS, SKILLS
from reflex_factory.store.user_files import read_yaml
from reflex_factory.workspace.paths import Workspace

EXAMPLES, LONGEST_EXAMPLE = 2, 160
# The limits of the Agent Skills format.
LONGEST_NAME, LONGEST_DESCRIPTION = 64, 1024
# A step is worded for the moment at which it falls due. These make it a standing rule.
STANDING = {
    fill(phrases().step["found"], **IN_GENERAL): "Report the success, with that entry's id.",
    f'"{IN_GENERAL["replacement"]}"': IN_GENERAL["replacement"],
    " now,": ",",
    " now.": ".",
}
# Their warning is worth giving even where no skill was mined.
ALWAYS: tuple[Cue, ...] = ("outcome_unknown", "permanent")


class Situation(Record):
    title: str
    signs: str
    never: str


@dataclass
class Rule:
    """Skills whose steps differ only in the tool that failed."""

    steps: tuple[str, ...]
    skills: list[Skill] = field(default_factory=list)

    @property
    def tools(self) -> list[str]:
        return [each.trigger.tool for each in self.skills]

    @property
    def replays(self) -> Counter[str]:
        counts = (each.validation.model_dump() for each in self.skills if each.validation)
        return sum(map(Counter, counts), Counter())

    @property
    def logged(self) -> int:
        return sum(len(each.logged_at) for each in self.skills if not each.validation)


@dataclass(frozen=True)
class Section:
    situation: Situation
    rules: list[Rule]
    examples: list[str]


@cache
def _situations() -> dict[Cue, Situation]:
    return read_yaml(Path(__file__).with_name("situations.yaml"), dict[Cue, Situation])


def _general_steps(skill: Skill) -> tuple[str, ...]:
    tool = skill.trigger.tool
    said = (re.sub(rf"(?<!\w){re.escape(tool)}(?!\w)", "it", s) for s in steps_in_words(skill))
    standing = STANDING | {f"not {tool.replace('_', ' ')},": "not do it,"}
    pattern = re.compile("|".join(map(re.escape, standing)))
    return tuple(pattern.sub(lambda match: standing[match[0]], each) for each in said)


def _sections(skills: list[Skill], errors: dict[str, str]) -> list[Section]:
    sections = []
    for cue, situation in _situations().items():
        rules: dict[object, Rule] = {}
        for skill in (own := [each for each in skills if each.trigger.cue == cue]):
            steps = _general_steps(skill)
            rules.setdefault((steps, bool(skill.validation)), Rule(steps)).skills.append(skill)
        seen = {errors[pair] for each in own for pair in each.pair_ids if pair in errors}
        short = sorted(each for each in seen if len(each) <= LONGEST_EXAMPLE)[:EXAMPLES]
        writes_first = sorted(rules.values(), key=lambda rule: not rule.skills[0].partial_effect)
        sections += [Section(situation, writes_first, short)] * bool(
            rules or (skills and cue in ALWAYS)
        )
    return sections


def _skill_name(env_id: str, taken: set[str]) -> str:
    stem = "-".join(re.findall("[a-z0-9]+", env_id.lower()[: LONGEST_NAME - 20]))
    name = f"{stem}-recovery"
    return (
        name if stem and name not in taken else f"{stem or 'tools'}-{digest(env_id)[:6]}-recovery"
    )


def _write_for_models(folder: Path, chapter: dict[str, Any], taken: set[str]) -> None:
    entry: LibraryEntry = chapter["entry"]
    tools = dict.fromkeys(t for each in chapter["sections"] for r in each.rules for t in r.tools)
    description = f"What to do when a tool call fails or times out. Use it for: {', '.join(tools)}."
    taken.add(name := _skill_name(entry.env_id, taken))
    quoted = json.dumps(re.sub("[<>]", "", description)[:LONGEST_DESCRIPTION])
    skill = render_template(__file__, "SKILL.md", name=name, description=quoted, **chapter)
    write_bytes(folder / "agent-skills" / name / "SKILL.md", skill.encode())
    block = render_template(__file__, "system_prompt.txt", **chapter)
    write_bytes(folder / "system-prompts" / f"{entry.env_id}.txt", block.encode())


def write_skills(workspace: Workspace, folder: Path) -> dict[str, Any]:
    library = [*workspace.records(LIBRARY), *workspace.read(LOGGED_LIBRARY, LOGS)]
    found = [*workspace.records(SKILLS), *workspace.unvalidated_skills()]
    # An earlier release may have mined some.
    skills = [skill for skill in found if not unsafe_steps(skill)]
    by_environment = defaultdict(list)
    for skill in skills:
        by_environment[skill.env_id].append(skill)
    chapters, lines, taken = [], [], set[str]()
    for entry in library:
        own, home = by_environment[entry.env_id], workspace.folders.get(entry.env_id)
        traits: dict[str, ToolTraits] = read_spec(home).tools if home else {}
        pairs = workspace.read(PAIRS, entry.env_id) if home else []
        sections = _sections(own, {each.id: each.error for each in pairs if each.error})
        chapters.append({"entry": entry, "traits": traits, "sections": sections})
        lines.append(json.dumps(library_line(entry, own, traits), ensure_ascii=False) + "\n")
        if sections:
            _write_for_models(folder, chapters[-1], taken)
    write_bytes(folder / "skills.jsonl", "".join(lines).encode())
    runbook = render_template(__file__, "runbook.md", chapters=chapters)
    write_bytes(folder / "runbook.md", runbook.encode())
    return {
        "records": len(skills),
        "lines": len(lines),
        "kinds": Counter(skill.recovery for skill in skills),
        "environments": Counter(skill.env_id for skill in skills),
        "models": Counter(skill.analyzer for skill in skills),
    }
