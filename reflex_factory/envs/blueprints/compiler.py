"""Compiles blueprint.yaml, and reports every mistake in it with its line."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from reflex_factory.envs.blueprints.data import add_records
from reflex_factory.envs.blueprints.episode import BlueprintEpisode
from reflex_factory.envs.blueprints.expressions import Constant, leaves
from reflex_factory.envs.blueprints.format import FILE, BlueprintFile
from reflex_factory.envs.blueprints.patterns import Pattern, parse_patterns
from reflex_factory.envs.blueprints.picks import World
from reflex_factory.envs.blueprints.records import TODAY, BlueprintError
from reflex_factory.envs.blueprints.tools import Tool, parse_tool
from reflex_factory.envs.blueprints.traits import traits_of
from reflex_factory.envs.blueprints.usual_tasks import usual_patterns
from reflex_factory.envs.migrations import read_migrations
from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.text import read_text, shown
from reflex_factory.store.user_files import MOST_YAML_MB, editable_yaml, line_of, read_yaml

# A careful agent may look around, recover from a fault, and check what it wrote.
SPARE_CALLS = 8


@dataclass(frozen=True)
class Blueprint:
    """A compiled blueprint."""

    id: str
    spec: EnvSpec
    world: World
    tools: dict[str, Tool]
    patterns: list[Pattern]
    task_count: int

    def open(self, seed: str) -> BlueprintEpisode:
        return BlueprintEpisode(self.tools, self.world.kinds, self.world.tables, seed)


class MistakesError(FactoryError):
    """A blueprint has mistakes. Each is a section, an entry's name in it, and what is wrong."""

    def __init__(self, mistakes: list[tuple[str, str, str]]) -> None:
        super().__init__("\n".join(f"{section}.{name}: {why}" for section, name, why in mistakes))
        self.mistakes = mistakes


def _needs_the_date(world: World, patterns: list[Pattern]) -> bool:
    """Return whether a field holds dates, or a call takes today's for a field of another kind."""
    steps = (step for pattern in patterns for turn in pattern.turns for step in turn.steps)
    typed = (leaf for step in steps for value in step.arguments.values() for leaf in leaves(value))
    return any(field.form for fields in world.kinds.values() for field in fields.values()) or any(
        isinstance(leaf, Constant) and leaf.value == TODAY for leaf in typed
    )


def _spec(file: BlueprintFile, world: World, tools: list[Tool], patterns: list[Pattern]) -> EnvSpec:
    steps = (sum(len(turn.steps) for turn in pattern.turns) for pattern in patterns)
    today = f"Today is Monday, {TODAY}." if _needs_the_date(world, patterns) else ""
    return EnvSpec(
        description=file.about,
        system_prompt=f"{file.system.strip()} {today}".strip(),
        builtin=file.builtin,
        tools={tool.spec.name: traits_of(tool, tools, world.kinds) for tool in tools},
        max_calls=max(steps, default=1) + SPARE_CALLS,
        source="blueprint",
    )


def compile_blueprint(
    env_id: str, file: BlueprintFile, values: dict[str, dict[str, Any]] | None = None
) -> Blueprint:
    """Return a blueprint with its records drawn from `env_id`, or raise MistakesError.

    `values` has, by tool, the arguments to give where a pattern leaves them out.
    """
    mistakes: list[tuple[str, str, str]] = []

    @contextmanager
    def noting(section: str, name: str) -> Iterator[None]:
        try:
            yield
        except BlueprintError as error:
            mistakes.append((section, name, str(error)))

    # Each section rests on the one before, so after a mistake it would only report its echoes.
    world, tools, patterns = World({}, {}, {}), dict[str, Tool](), list[Pattern]()
    for kind, entry in file.records.items():
        with noting("records", kind):
            world.rules[kind] = add_records(world.kinds, world.tables, kind, entry, env_id)
        if mistakes:
            raise MistakesError(mistakes)
    for name in file.tools:
        with noting("tools", name):
            presets = tuple((values or {}).get(name, {}).items())
            tools[name] = replace(parse_tool(name, file, world.kinds), presets=presets)
    for name, pattern in () if mistakes else file.tasks.items():
        with noting("tasks", name):
            patterns += parse_patterns(name, pattern, world.kinds, tools)
    if mistakes:
        raise MistakesError(mistakes)
    if not file.tasks:
        patterns = usual_patterns(world, tools)
    spec = _spec(file, world, list(tools.values()), patterns)
    return Blueprint(env_id, spec, world, tools, patterns, file.task_count)


@lru_cache(maxsize=256)
def _compiled(path: Path, text: str, values: str, *, with_tasks: bool) -> Blueprint:
    """Return the blueprint at `path`. Its text is part of the cache's key, so an edit is seen."""
    try:
        file = read_yaml(path, BlueprintFile)
        file = file if with_tasks else file.model_copy(update={"tasks": {}})
        return compile_blueprint(path.parent.name, file, json.loads(values))
    except MistakesError as error:
        document = editable_yaml(path)
        raise FactoryError(
            "\n".join(
                f"{shown(path)}:{line_of(document, (section, name))}: {section}.{name}: {why}"
                for section, name, why in error.mistakes
            )
        ) from None


def read_blueprint(folder: Path, *, with_tasks: bool = True) -> Blueprint:
    """Return the compiled blueprint of an environment's folder, with its own patterns or not."""
    values = json.dumps(read_migrations(folder).values)
    text = read_text(folder / FILE, MOST_YAML_MB)
    return _compiled(folder / FILE, text, values, with_tasks=with_tasks)
