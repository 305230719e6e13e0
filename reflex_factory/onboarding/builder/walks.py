"""Finds reference plans for a built environment, by a random walk over its tools.

For example, book_visit returns a `visit_id` and cancel_visit requires one, so the walk can go from
the first to the second. A model words the instruction afterwards.
"""

import json
import random
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from reflex_factory.envs.database import TABLES
from reflex_factory.envs.results import structured
from reflex_factory.envs.source import Source
from reflex_factory.onboarding.values import is_new_fact, is_plain, is_short, result_placeholder
from reflex_factory.schemas.messages import PlannedCall, ToolCall, ToolSpec

LONGEST_WALK = 6


@dataclass
class Walk:
    """A chain of calls that all succeeded, with what its instruction must and must not say."""

    plan: list[PlannedCall] = field(default_factory=list)
    trace: list[str] = field(default_factory=list)
    # The instruction must state the `given` values. The agent must find those in `looked_up`.
    given: list[str] = field(default_factory=list)
    looked_up: list[str] = field(default_factory=list)
    # The field of the last result that the user asks for.
    asked: str | None = None


def _plain_fields(record: Any) -> dict[str, Any]:
    """Return the fields of a record that a plan can name and that hold a string or a number."""
    items = record.items() if isinstance(record, dict) else []
    return {key: value for key, value in items if is_plain(value) and key.isidentifier()}


class SchemaWalker:
    """Chains calls by matching the names in a tool's schema with the fields of the last result.

    Other arguments come from the database's columns of the same name, or from `examples`. The
    explorer's `RecipeWalker` is for tools whose data and naming we do not control.
    """

    def __init__(self, definition: Source, examples: dict[str, list[Any]]) -> None:
        self._definition = definition
        self._random = random.Random(definition.id)
        self._tools = [
            tool for tool in definition.tools if tool.name != definition.spec.refresh_tool
        ]
        self._values: dict[str, list[Any]] = defaultdict(list)
        for table in (row["name"] for row in definition.rows(TABLES)):
            for row in definition.rows(f'SELECT * FROM "{table}" LIMIT 200'):
                for column, value in _plain_fields(row).items():
                    # The column id of the table tickets also serves an argument named ticket_id.
                    for name in (column, f"{table.removesuffix('s')}_{column}"):
                        self._values[name].append(value)
        self._values.update(examples)

    def _arguments_from(self, tool: ToolSpec, fields: dict[str, Any]) -> dict[str, str]:
        """Return each required argument that the last result can supply, with the field to use."""
        return {
            name: key
            for name in tool.parameters.get("required", [])
            for key in fields
            if key == name or name.endswith(f"_{key}")
        }

    def _random_value(self, tool: ToolSpec, name: str) -> Any:
        """Return a random value for an argument, or None if no value is known."""
        options = tool.parameters["properties"][name].get("enum") or self._values[name]
        return self._random.choice(options) if options else None

    async def walk(self) -> Walk:
        """Return a random walk. It stops before the first call that fails, so it may be empty."""
        env, walk = self._definition.open("walk"), Walk()
        fields: dict[str, Any] = {}
        for _ in range(self._random.randint(1, LONGEST_WALK)):
            used = {step.tool for step in walk.plan}
            unused = [candidate for candidate in self._tools if candidate.name not in used]
            onward = [
                candidate
                for candidate in unused
                if not walk.plan or self._arguments_from(candidate, fields)
            ]
            if not onward:
                break
            tool = self._random.choice(onward)
            linked = self._arguments_from(tool, fields)
            required = tool.parameters.get("required", [])
            drawn = {
                name: self._random_value(tool, name) for name in required if name not in linked
            }
            call = ToolCall(
                name=tool.name,
                arguments=drawn | {name: fields[key] for name, key in linked.items()},
            )
            result = await env.call(call)
            if result.error:
                break
            # The plan names the field and not its value, since each task gets fresh ids.
            carried = {name: result_placeholder(key) for name, key in linked.items()}
            walk.plan.append(PlannedCall(tool=tool.name, arguments=drawn | carried))
            walk.trace.append(
                f"{tool.name}({json.dumps(call.arguments, ensure_ascii=False)}) -> "
                f"{result.content[:400]}"
            )
            walk.given += [str(value) for value in drawn.values() if is_plain(value)]
            walk.looked_up += [str(fields[key]) for key in linked.values()]
            fields = _plain_fields(structured(result.content))
        known = walk.given + walk.looked_up
        facts = [
            key for key, value in fields.items() if is_short(value) and is_new_fact(value, known)
        ]
        walk.asked = self._random.choice(facts) if facts else None
        return walk
