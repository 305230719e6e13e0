"""tasks.yaml: each template becomes one task per row of its query."""

import re
import sqlite3
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, Field, field_validator

from reflex_factory.envs.native import NativeDefinition
from reflex_factory.ordering import in_turns
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Record, ToolCall
from reflex_factory.schemas.records import Task
from reflex_factory.store.hashing import digest, pick
from reflex_factory.store.user_files import read_yaml, shown

PLACEHOLDER = re.compile(r"\{(\w+)\}")


class PlannedCall(Record):
    tool: str
    arguments: dict[str, Any] = {}


class Template(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = Field(pattern=r"^[\w-]+$")
    query: str | None = None
    instruction: list[str] = Field(min_length=1)
    follow_ups: list[str] = []
    plan: list[PlannedCall] = Field(min_length=1)
    answer: list[str] = []
    check: str | None = None

    @field_validator("instruction", "follow_ups", "answer", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class Candidate:
    """A task that is yet to be admitted. Its facts may still name `{result.KEY}`."""

    template: str
    task: Task
    check: str | None
    row: dict[str, Any]


def _fill(value: Any, row: dict[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _fill(item, row) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, row) for item in value]
    if not isinstance(value, str):
        return value
    # A lone placeholder keeps its column's type.
    if whole := PLACEHOLDER.fullmatch(value):
        return row[whole[1]]
    return PLACEHOLDER.sub(lambda match: str(row[match[1]]), value)


def _candidate(env_id: str, template: Template, row: dict[str, Any]) -> Candidate:
    task_id = f"{env_id}/{template.name}-{digest(list(row.values()))[:8]}"
    task = Task(
        id=task_id,
        env_id=env_id,
        instruction=str(_fill(pick(template.instruction, task_id), row)),
        follow_ups=[str(_fill(said, row)) for said in template.follow_ups],
        plan=[
            ToolCall(name=step.tool, arguments=_fill(step.arguments, row)) for step in template.plan
        ],
        facts=[str(_fill(fact, row)) for fact in template.answer],
    )
    return Candidate(template.name, task, template.check, row)


def candidates(definition: NativeDefinition) -> list[Candidate]:
    """Templates take turns, so that any first N tasks cover them evenly."""
    path = definition.folder / "tasks.yaml"
    by_template: dict[str, list[Candidate]] = {}
    for template in read_yaml(path, list[Template]):
        where = f"{shown(path)}: {template.name}"
        if template.name in by_template:
            raise FactoryError(f"{where} is used twice. Give each template its own name.")
        try:
            query = template.query
            rows = definition.open("tasks").db.execute(query).fetchall() if query else [{}]
            made = [_candidate(definition.id, template, row) for row in rows]
        except sqlite3.Error as error:
            raise FactoryError(f"{where}: its query failed: {error}.") from error
        except KeyError as error:
            raise FactoryError(
                f"{where} uses {{{error.args[0]}}}. Select a column of that name."
            ) from error
        if not made:
            raise FactoryError(f"{where}: its query returns no rows. Add rows, or remove it.")
        unique = {candidate.task.id: candidate for candidate in made}
        by_template[template.name] = [unique[task_id] for task_id in sorted(unique)]
    return in_turns(
        (each for made in by_template.values() for each in made), lambda each: each.template
    )
