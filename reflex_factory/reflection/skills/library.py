"""Reads and writes the skill library as JSON Lines, in the Agent-Reflex paper's format."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from reflex_factory.envs.protocol import Toolbox
from reflex_factory.models.wire import wire_tools
from reflex_factory.reflection.skills.drafts import unknown_names
from reflex_factory.reflection.skills.guidance import in_words
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import FORMAT_VERSION, LibraryEntry, Skill
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.store.entries import read_entries
from reflex_factory.store.text import shown
from reflex_factory.store.user_files import explain
from reflex_factory.store.versions import check_document


def library_line(
    entry: LibraryEntry, skills: list[Skill], traits: dict[str, ToolTraits]
) -> dict[str, Any]:
    """Return one environment's line of the library file."""
    return {
        "format_version": FORMAT_VERSION,
        "env_id": entry.env_id,
        "env_name": entry.env_id,
        "environment_description": entry.description,
        "tools": wire_tools(entry.tools),
        "bad_patterns": entry.bad_patterns,
        "skills": [in_words(skill) for skill in skills],
        "skill_records": [skill.model_dump() for skill in skills],
        "traits": {
            name: tool_traits.model_dump(exclude_defaults=True)
            for name, tool_traits in traits.items()
        },
    }


class _Line(BaseModel):
    """One environment's line in a library file, as far as it is read."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    env_id: str
    env_name: str | None = None
    skills: list[str]
    skill_records: list[Skill] = []
    traits: dict[str, ToolTraits] = {}
    tools: Any = None


@dataclass
class Library:
    """One environment's skills from a file.

    Those that reflex-factory exported have triggers and steps. Any others are only sentences.
    """

    skills: list[Skill] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    traits: dict[str, ToolTraits] = field(default_factory=dict)

    def fitting(self, definition: Toolbox) -> list[Skill]:
        """Return the skills that name only existing tools, since a file may be older than those."""
        return [skill for skill in self.skills if not unknown_names(skill, definition.tools)]


def read_library(paths: list[Path]) -> dict[str, Library]:
    """Read skill files, and return each environment's library by its id and by its name."""
    found: dict[str, Library] = defaultdict(Library)
    for path in paths:
        entries = list(read_entries(path))
        if not entries:
            raise FactoryError(
                f"{shown(path)} is empty. Take it out of orpo.skill_files or --skills."
            )
        for entry in entries:
            if entry.problem:
                raise FactoryError(f"{entry.where}: {entry.problem}. Mend or delete that line.")
            check_document(entry.where, entry.value)
            try:
                line = _Line.model_validate(entry.value)
            except ValidationError as error:
                raise FactoryError(f"{entry.where}: {explain(error.errors()[0], _Line)}") from None
            # An edited sentence is what its editor wants shown, and a deleted one is withdrawn.
            records = {in_words(skill): skill for skill in line.skill_records}
            for name in {line.env_id, line.env_name or line.env_id}:
                found[name].traits |= line.traits
                with suppress(KeyError, TypeError):
                    found[name].tools += [tool["function"]["name"] for tool in line.tools]
                found[name].skills += [records[text] for text in line.skills if text in records]
                found[name].sentences += [
                    text for text in line.skills if text and text not in records
                ]
    return dict(found)
