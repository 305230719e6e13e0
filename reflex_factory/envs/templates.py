"""tasks.yaml: each template becomes one task per row of its values."""

import re
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, field_validator
from ruamel.yaml import YAML

from reflex_factory.envs.protocol import Candidate, EnvDefinition
from reflex_factory.ordering import in_turns
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import PlannedCall, Record, ToolCall
from reflex_factory.schemas.records import Task
from reflex_factory.store.atomic import write_bytes
from reflex_factory.store.hashing import digest, pick
from reflex_factory.store.user_files import as_yaml, read_text, read_yaml, shown

# {{name}} stands for the text {name}.
PLACEHOLDER = re.compile(r"\{(\w+|\{\w+\})\}")


class Template(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = Field(pattern=r"^[\w-]+$")
    query: str | None = None
    rows: list[dict[str, Any]] = [{}]
    instruction: list[str] = Field(min_length=1)
    follow_ups: list[str] = []
    plan: list[PlannedCall] = Field(min_length=1)
    answer: list[str] = []
    check: str | None = None
    checks: list[PlannedCall] = []

    @field_validator("instruction", "follow_ups", "answer", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value]


def filled(value: Any, pattern: re.Pattern[str], lookup: Callable[[str], Any]) -> Any:
    """Replaces the pattern in every text of `value`. A match that stands alone keeps its type."""
    if isinstance(value, dict):
        return {key: filled(item, pattern, lookup) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, pattern, lookup) for item in value]
    if not isinstance(value, str):
        return value
    if whole := pattern.fullmatch(value):
        return lookup(whole[1])
    return pattern.sub(lambda match: str(lookup(match[1])), value)


def _fill(value: Any, row: dict[str, Any]) -> Any:
    return filled(value, PLACEHOLDER, lambda name: name if name.startswith("{") else row[name])


def literal(value: Any) -> Any:
    """`value` as a template must hold it, for none of its text to be taken as a placeholder."""
    return filled(value, re.compile(r"\{(\w+)\}"), lambda name: "{{" + name + "}}")


def _calls(planned: list[PlannedCall], row: dict[str, Any]) -> list[ToolCall]:
    return [ToolCall(name=step.tool, arguments=_fill(step.arguments, row)) for step in planned]


def made_from(env_id: str, template: Template, row: dict[str, Any]) -> Candidate:
    task_id = f"{env_id}/{template.name}-{digest(list(row.values()))[:8]}"
    task = Task(
        id=task_id,
        env_id=env_id,
        instruction=str(_fill(pick(template.instruction, task_id), row)),
        follow_ups=[str(_fill(said, row)) for said in template.follow_ups],
        plan=_calls(template.plan, row),
        checks=_calls(template.checks, row),
        facts=[str(_fill(fact, row)) for fact in template.answer],
    )
    return Candidate(template.name, task, row, template.check)


def candidates(definition: EnvDefinition) -> list[Candidate]:
    """Templates take turns, so that any first N tasks cover them evenly."""
    path = definition.folder / "tasks.yaml"
    by_template: dict[str, list[Candidate]] = {}
    for template in read_yaml(path, list[Template]):
        where = f"{shown(path)}: {template.name}"
        if template.name in by_template:
            raise FactoryError(f"{where} is used twice. Give each template its own name.")
        try:
            query = template.query
            rows = definition.rows(query) if query else template.rows
            made = [made_from(definition.id, template, row) for row in rows]
        except sqlite3.Error as error:
            raise FactoryError(f"{where}: its query failed: {error}.") from error
        except KeyError as error:
            raise FactoryError(
                f"{where} uses {{{error.args[0]}}}. Select a column of that name, or give it "
                "under `rows`."
            ) from error
        if not made:
            raise FactoryError(f"{where}: it has no rows. Add some, or remove it.")
        unique = {candidate.task.id: candidate for candidate in made}
        by_template[template.name] = [unique[task_id] for task_id in sorted(unique)]
    return in_turns(
        (each for made in by_template.values() for each in made), lambda each: each.template
    )


def append_templates(folder: Path, templates: list[Template]) -> None:
    """Adds to tasks.yaml, and keeps what is there, with its comments."""
    path = folder / "tasks.yaml"
    added = [template.model_dump(exclude_defaults=True) for template in templates]
    text = read_text(path)
    if old := YAML().load(text):
        old.extend(added)
        text = as_yaml(old)
    else:
        text = re.sub(r"(?m)^\s*\[\s*\]\s*$", "", text).rstrip("\n") + "\n" + as_yaml(added)
    write_bytes(path, text.encode())
