"""Gathers what strategies draw on, from a workspace's data and from the user's files."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from reflex_factory.episodes.casebook import Casebook
from reflex_factory.faults.guard.rules_file import read_rules
from reflex_factory.formats.skill_library import read_library
from reflex_factory.schemas.records import Skill
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.user_files import data_files
from reflex_factory.strategies.aids import Aids


def gather_aids(
    root: Path, settings: Settings, books: Callable[[], dict[str, Casebook]], skills: list[Skill]
) -> Aids:
    section = settings.strategies
    libraries = read_library(data_files(root, section.skill_files, "strategies.skill_files"))
    return Aids(
        cache(books),
        settings.mine.placement,
        [*skills, *(skill for library in libraries.values() for skill in library.skills)],
        {name: library.sentences for name, library in libraries.items()},
        read_rules(root / section.guard_rules) if section.guard_rules else None,
    )
