"""Finds tasks by walking the tool graph: a call leads to a tool that takes one of its results."""

import json
import random
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from reflex_factory.envs.database import TABLES
from reflex_factory.envs.results import structured
from reflex_factory.envs.source import Source
from reflex_factory.schemas.messages import PlannedCall, ToolCall, ToolSpec
from reflex_factory.verdicts.facts.mentions import states

LONGEST_WALK = 6
LONGEST_FACT = 40


@dataclass
class Walk:
    plan: list[PlannedCall] = field(default_factory=list)
    trace: list[str] = field(default_factory=list)
    # Values that the user must say, and values that the agent must find.
    given: list[str] = field(default_factory=list)
    looked_up: list[str] = field(default_factory=list)
    # The field of the last result that the user asks for.
    asked: str | None = None


def _plain(record: Any) -> dict[str, Any]:
    items = record.items() if isinstance(record, dict) else []
    return {
        key: value
        for key, value in items
        if type(value) in (str, int, float) and key.isidentifier()
    }


class Walker:
    def __init__(self, definition: Source, examples: dict[str, list[Any]]) -> None:
        self._definition = definition
        self._random = random.Random(definition.id)
        self._tools = [
            each for each in definition.tools if each.name != definition.spec.refresh_tool
        ]
        self._values: dict[str, list[Any]] = defaultdict(list)
        for table in (row["name"] for row in definition.rows(TABLES)):
            for row in definition.rows(f'SELECT * FROM "{table}" LIMIT 200'):
                for column, value in _plain(row).items():
                    # An argument ticket_id is the column id of tickets.
                    for name in (column, f"{table.removesuffix('s')}_{column}"):
                        self._values[name].append(value)
        self._values.update(examples)

    def _edges(self, tool: ToolSpec, fields: dict[str, Any]) -> dict[str, str]:
        """The tool's arguments that the last result supplies, each with its field."""
        return {
            name: key
            for name in tool.parameters.get("required", [])
            for key in fields
            if key == name or name.endswith(f"_{key}")
        }

    def _drawn(self, tool: ToolSpec, name: str) -> Any:
        options = tool.parameters["properties"][name].get("enum") or self._values[name]
        return self._random.choice(options) if options else None

    async def walk(self) -> Walk:
        """A call that fails ends it, and is no part of it. So it may be empty."""
        env, walk = self._definition.open("walk"), Walk()
        fields: dict[str, Any] = {}
        for _ in range(self._random.randint(1, LONGEST_WALK)):
            used = {step.tool for step in walk.plan}
            unused = [each for each in self._tools if each.name not in used]
            onward = [each for each in unused if not walk.plan or self._edges(each, fields)]
            if not onward:
                break
            tool = self._random.choice(onward)
            edges = self._edges(tool, fields)
            required = tool.parameters.get("required", [])
            said = {name: self._drawn(tool, name) for name in required if name not in edges}
            call = ToolCall(
                name=tool.name, arguments=said | {name: fields[key] for name, key in edges.items()}
            )
            result = await env.call(call)
            if result.error:
                break
            # By field and not by value, since each task has fresh ids of its own.
            carried = {name: f"{{result.{key}}}" for name, key in edges.items()}
            walk.plan.append(PlannedCall(tool=tool.name, arguments=said | carried))
            walk.trace.append(
                f"{tool.name}({json.dumps(call.arguments, ensure_ascii=False)}) -> "
                f"{result.content[:400]}"
            )
            walk.given += [
                str(value) for value in said.values() if type(value) in (str, int, float)
            ]
            walk.looked_up += [str(fields[key]) for key in edges.values()]
            fields = _plain(structured(result.content))
        known = " ".join(walk.given + walk.looked_up)
        news = [
            key
            for key, value in fields.items()
            if len(str(value)) <= LONGEST_FACT and not states(known, str(value))
        ]
        walk.asked = self._random.choice(news) if news else None
        return walk
