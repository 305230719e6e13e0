"""Reads and extends tasks.yaml, in which each template gives one task per row of its values."""

import re
import sqlite3
import unicodedata
from collections.abc import Callable
from pathlib import Path
from textwrap import indent
from typing import Any, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from reflex_factory.envs.literal_yaml import as_yaml_reads, needs_schema, typed_for_schema
from reflex_factory.envs.protocol import Candidate
from reflex_factory.envs.task_order import in_even_order
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import PlannedCall, Record, ToolCall, ToolSpec
from reflex_factory.schemas.placeholders import with_values
from reflex_factory.schemas.records import Split, Task
from reflex_factory.store.atomic import write_bytes
from reflex_factory.store.hashing import digest, pick
from reflex_factory.store.text import read_text, shown
from reflex_factory.store.user_files import (
    MOST_YAML_MB,
    Written,
    as_yaml,
    editable_yaml,
    in_one_line,
    read_yaml,
)

Tools = Callable[[], list[ToolSpec]]


def _fits_an_id(character: str) -> bool:
    # Marks and joiners are part of a word in scripts such as Devanagari and Persian.
    return unicodedata.category(character).startswith(("L", "M", "N", "Pc", "Cf"))


class Template(Record):
    """An entry of tasks.yaml: a task with placeholders, and the rows of values that fill them."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = Field(min_length=1)
    query: str | None = None
    rows: list[dict[str, Any]] = [{}]
    instruction: list[str] = Field(min_length=1)
    follow_ups: list[str] = []
    plan: list[PlannedCall]
    answer: list[str] = []
    reply: list[str] = []
    check: str | None = None
    checks: list[PlannedCall] = []
    refuse: bool | None = None
    look_first: dict[str, list[str]] = {}
    split: Split | None = None
    imported: bool = False

    @property
    def slug(self) -> str:
        """Return the name as a part of an id: its words, in any script, joined by hyphens."""
        return "".join(letter if _fits_an_id(letter) else "-" for letter in self.name.strip())

    @field_validator("instruction", "follow_ups", "answer", "reply", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        """Accept a single text in the place of a list of them."""
        listed = value if isinstance(value, list) else [value]
        return [str(item) if isinstance(item, Written) else item for item in listed]

    @field_validator("name", "query", "check", "refuse", mode="before")
    @classmethod
    def _as_yaml_reads(cls, value: Any) -> Any:
        return as_yaml_reads(value)

    @field_validator("look_first", mode="before")
    @classmethod
    def _one_or_many_reads(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {write: cls._one_or_many(reads) for write, reads in value.items()}

    @model_validator(mode="after")
    def _check_look_first(self) -> Self:
        """Require that the plan makes each read of `look_first` before its write."""
        tools = [step.tool for step in self.plan]
        for write, reads in self.look_first.items():
            if write not in tools or not set(reads) <= set(tools[: tools.index(write)]):
                raise ValueError(
                    f"has look_first for {write}, but its plan does not call {', '.join(reads)} "
                    f"and then {write}. Write look_first: {{WRITE_TOOL: READ_TOOL}}."
                )
        return self

    @model_validator(mode="after")
    def _check_answer_has_source(self) -> Self:
        if self.answer and not self.plan:
            raise ValueError("has an answer and an empty plan. Add the call that gives the answer.")
        return self

    @model_validator(mode="after")
    def _check_replies(self) -> Self:
        if len(self.reply) not in (0, len(self.follow_ups) + 1):
            raise ValueError("needs one `reply` for its instruction, and one for each follow-up.")
        return self

    @model_validator(mode="after")
    def _check_turn_order(self) -> Self:
        turns = [step.turn for step in self.plan]
        if turns != sorted(turns) or max(turns, default=0) > len(self.follow_ups):
            raise ValueError("has a `turn` out of order, or with no follow-up. Turns count from 0.")
        return self


def _filled_calls(planned: list[PlannedCall], row: dict[str, Any], tools: Tools) -> list[ToolCall]:
    """Return the planned calls with a row's values filled in."""
    calls = []
    for step in planned:
        # A live server is started for its schemas only if a value needs one.
        if needs_schema(arguments := with_values(step.arguments, row)):
            schemas = {tool.name: tool.parameters for tool in tools()}
            arguments = typed_for_schema(arguments, schemas.get(step.tool))
        calls.append(ToolCall(name=step.tool, arguments=arguments))
    return calls


def made_from(
    env_id: str, template: Template, row: dict[str, Any], tools: Tools = list
) -> Candidate:
    """Return the task that a template gives for one row of values."""
    task_id = f"{env_id}/{template.slug}-{digest(as_yaml_reads(list(row.values())))[:8]}"
    task = Task(
        id=task_id,
        env_id=env_id,
        instruction=str(with_values(pick(template.instruction, task_id), row)),
        follow_ups=[str(with_values(follow_up, row)) for follow_up in template.follow_ups],
        plan=_filled_calls(template.plan, row, tools),
        plan_turns=[step.turn for step in template.plan] if template.follow_ups else [],
        checks=_filled_calls(template.checks, row, tools),
        facts=[str(with_values(fact, row)) for fact in template.answer],
        replies=[str(with_values(reply, row)) for reply in template.reply],
        refuse=template.refuse,
        look_first=template.look_first,
        from_table=template.imported,
    )
    # SQLite compares a text with a numeric column as a number.
    values = {
        name: str(value) if isinstance(value, Written) else as_yaml_reads(value)
        for name, value in row.items()
    }
    # Each row of a table has its own template, so those with the same tools count as one.
    tools_used = ", ".join(dict.fromkeys(step.tool for step in template.plan))
    group = f"imported: {tools_used}" if template.imported else template.name
    return Candidate(group, task, values, template.check, template.split)


def candidates(
    folder: Path, rows_of: Callable[[str], list[dict[str, Any]]], tools: Tools
) -> list[Candidate]:
    """Return the tasks of a folder's tasks.yaml, in the order in which a cap takes them."""
    path = folder / "tasks.yaml"
    by_template: dict[str, list[Candidate]] = {}
    for template in read_yaml(path, list[Template], as_typed=True):
        where = f"{shown(path)}: {template.name}"
        if template.slug in by_template:
            raise FactoryError(f"{where} is used twice. Give each template its own name.")
        try:
            rows = template.rows
            if template.query:
                rows = [*rows_of(template.query), *filter(None, rows)]
            made = [made_from(folder.name, template, row, tools) for row in rows]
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
        by_template[template.slug] = [unique[task_id] for task_id in sorted(unique)]
    return in_even_order([candidate for made in by_template.values() for candidate in made])


def _as_yaml_entry(template: Template) -> dict[str, Any]:
    """Return a template's fields as a person would type them, with a line for each row and call."""
    fields = template.model_dump(exclude_defaults=True)
    for key in fields.keys() & {"rows", "plan", "checks"}:
        fields[key] = [*map(in_one_line, fields[key])]
    return fields


def append_templates(folder: Path, templates: list[Template], note: str = "") -> None:
    """Add templates to tasks.yaml, and keep what is there, with its comments."""
    path, added = folder / "tasks.yaml", [*map(_as_yaml_entry, templates)]
    # A blueprint's folder starts with no such file.
    text, old = (read_text(path), editable_yaml(path)) if path.exists() else ("", None)
    comment = f"# {note}\n" if note else ""
    if old and old.fa.flow_style():
        old.extend(added)
        text = as_yaml(old)
    else:
        text = text if old else re.sub(r"(?m)^\s*\[\s*\]\s*(#.*)?$", r"\1", text)
        # The user's own text is not touched, so the new entries take its indentation.
        entries = indent(comment + as_yaml(added), " " * (old.lc.col if old else 0))
        text = re.sub(r"(?m)^\.\.\.\s*\Z", "", text).rstrip("\n") + "\n" + entries
    if len(content := text.encode()) > MOST_YAML_MB << 20:
        raise FactoryError(
            f"{shown(path)} would be larger than {MOST_YAML_MB} MB, so nothing was added. Add "
            "fewer tasks."
        )
    write_bytes(path, content)
