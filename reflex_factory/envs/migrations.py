"""Reads env.yaml and tasks.yaml through migrations.yaml, so that neither has to be rewritten."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from reflex_factory.envs.blueprints.format import FILE as BLUEPRINT
from reflex_factory.envs.protocol import Candidate, EnvSpec
from reflex_factory.schemas.contracts import Migrations
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import PlannedCall, ToolCall, ToolSpec
from reflex_factory.schemas.placeholders import RESULT_FIELD, filled
from reflex_factory.schemas.records import Task
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.store.atomic import write_bytes
from reflex_factory.store.text import shown
from reflex_factory.store.user_files import as_yaml, editable_yaml, read_yaml, versioned_yaml

FILE = "migrations.yaml"
HEADER = (
    "# How old names in env.yaml and tasks.yaml are read today. Runs add to it; you may edit it.\n"
)


def read_migrations(folder: Path) -> Migrations:
    return read_yaml(folder / FILE, Migrations) if (folder / FILE).is_file() else Migrations()


def _update(document: dict[str, Any], values: dict[str, Any]) -> None:
    """Make the document hold `values`, leaving alone the entries that already do."""
    for key in document.keys() - values.keys():
        del document[key]
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(document.get(key), dict):
            _update(document[key], value)
        elif key not in document or document[key] != value:
            document[key] = value


def write_migrations(folder: Path, migrations: Migrations) -> None:
    """Write what has changed, and keep the comments that the user added."""
    path = folder / FILE
    if migrations == read_migrations(folder):
        return
    if document := path.is_file() and editable_yaml(path):
        version = migrations.model_dump(include={"format_version"})
        _update(document, version | migrations.model_dump(exclude_defaults=True))
        write_bytes(path, as_yaml(document).encode())
    else:
        write_bytes(path, (HEADER + versioned_yaml(migrations)).encode())


def _renamed_call(migrations: Migrations, tool: str, arguments: dict[str, Any]) -> ToolCall:
    """Return a call with today's names for its tool and its arguments, and any that it lacks."""
    name = migrations.tools.get(tool, tool)
    names = migrations.arguments.get(name, {})
    given = {names.get(key, key): value for key, value in arguments.items()}
    for key, value in migrations.values.get(name, {}).items():
        given.setdefault(key, value)
    return ToolCall(name=name, arguments=given)


def _renamed_result_fields(value: Any, names: dict[str, str]) -> Any:
    """Return `value` with today's name in each `{result.KEY}`."""
    return filled(value, RESULT_FIELD, lambda name: "{result." + names.get(name, name) + "}")


def migrated_task(task: Task, migrations: Migrations) -> Task:
    """Return a task with today's names, and with its replacement plan if it has one."""
    proposed = migrations.plans.get(task.id)
    plan: list[ToolCall] = []
    fields: dict[str, str] = {}
    for step in proposed.plan if proposed else task.plan:
        plan.append(
            _renamed_call(migrations, step.name, _renamed_result_fields(step.arguments, fields))
        )
        fields = migrations.results.get(plan[-1].name, {})
    new_names = migrations.tools
    return task.model_copy(
        update={
            "look_first": {
                new_names.get(write, write): [new_names.get(read, read) for read in reads]
                for write, reads in task.look_first.items()
            },
            "plan": plan,
            "facts": proposed.facts if proposed else _renamed_result_fields(task.facts, fields),
            # They tell of the old plan's calls.
            "replies": [] if proposed else _renamed_result_fields(task.replies, fields),
            "checks": [
                _renamed_call(migrations, check.name, check.arguments) for check in task.checks
            ],
        }
    )


def with_added_values(candidate: Candidate, added: frozenset[tuple[str, str]]) -> Candidate:
    """Return a candidate whose request gives the values of the arguments that were added to it.

    An agent could otherwise pass only by making them up.
    """
    task = candidate.task
    sentences = [
        f"Use {json.dumps(value, ensure_ascii=False)} as {name} in {step.name}."
        for step in task.plan
        for name, value in step.arguments.items()
        if (step.name, name) in added and not RESULT_FIELD.search(str(value))
    ]
    instruction = " ".join([task.instruction, *dict.fromkeys(sentences)])
    return replace(
        candidate, task=task.model_copy(update={"instruction": instruction}), added=added
    )


def migrated_candidate(candidate: Candidate, migrations: Migrations) -> Candidate:
    """Return a candidate from tasks.yaml as it is to be read today."""
    as_written = migrations.model_copy(update={"plans": {}, "values": {}})
    written = migrated_task(candidate.task, as_written).plan
    task, proposed = (
        migrated_task(candidate.task, migrations),
        migrations.plans.get(candidate.task.id),
    )
    added = frozenset(
        (step.name, name)
        for step in written
        for name in migrations.added_to(step.name) - step.arguments.keys()
    )
    split = proposed.split if proposed else candidate.split
    return with_added_values(replace(candidate, task=task, split=split), added)


def migrated_spec(spec: EnvSpec, migrations: Migrations) -> EnvSpec:
    """Return an env.yaml with today's names, without removed tools and traits that have lapsed."""

    def today(names: list[str]) -> list[str]:
        renamed = (migrations.tools.get(name, name) for name in names)
        return [name for name in renamed if name not in migrations.removed]

    tools = {}
    for old, traits in spec.tools.items():
        for name in today([old]):
            fields = traits.model_dump(exclude={*migrations.lapsed.get(name, [])})
            for key, names in (
                ("id_argument", migrations.arguments.get(name, {})),
                ("read_back", migrations.tools),
                ("alternative", migrations.tools),
            ):
                fields[key] = names.get(fields.get(key, ""), fields.get(key))
            tools[name] = ToolTraits.model_validate(
                fields | {"gained": sorted(migrations.added_to(name))}
            )
    mcp = spec.mcp
    if mcp:
        checks = [_renamed_call(migrations, check.tool, check.arguments) for check in mcp.checks]
        # Only the user can allow a real write, so the permission does not pass to a new name.
        writes = [name for name in mcp.allow_writes if today([name]) == [name]]
        planned = [PlannedCall(tool=check.name, arguments=check.arguments) for check in checks]
        # An empty list would offer every tool.
        mcp = mcp.model_copy(
            update={"only": today(mcp.only) or mcp.only, "allow_writes": writes, "checks": planned}
        )
    return spec.model_copy(update={"tools": tools, "mcp": mcp})


def declared_spec(folder: Path) -> EnvSpec:
    """Return what the folder's env.yaml says, or what its blueprint implies."""
    # The compiler reads migrations.yaml through this module.
    from reflex_factory.envs.blueprints.compiler import read_blueprint

    if not (folder / BLUEPRINT).is_file():
        return read_yaml(folder / "env.yaml", EnvSpec)
    if (folder / "env.yaml").exists():
        raise FactoryError(f"{shown(folder)} has both env.yaml and {BLUEPRINT}. Keep one of them.")
    return read_blueprint(folder).spec


def read_spec(folder: Path) -> EnvSpec:
    """Return the folder's declaration, with its migrations applied."""
    return migrated_spec(declared_spec(folder), read_migrations(folder))


def with_former_names(tools: list[ToolSpec], folder: Path) -> list[ToolSpec]:
    """Return the tools, each with its arguments' old names and the values for its new ones."""
    known = read_migrations(folder)
    return [
        tool.model_copy(
            update={
                "formerly": known.arguments.get(tool.name, {}),
                "presets": known.values.get(tool.name, {}),
            }
        )
        for tool in tools
    ]
