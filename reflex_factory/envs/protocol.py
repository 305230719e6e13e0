"""What the agent loop needs of an environment, and what the factory needs to know about one."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from pydantic import Field

from reflex_factory.envs.mcp.settings import McpSettings
from reflex_factory.envs.placeholders import placeholders, with_values
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message, Record, ToolCall, ToolSpec
from reflex_factory.schemas.records import Change, FormatVersion, Snapshot, Split, Task
from reflex_factory.schemas.registry import SOURCES
from reflex_factory.schemas.setting_types import Kind
from reflex_factory.schemas.traits import ToolTraits as ToolTraits

READING_VERBS = {
    "get",
    "list",
    "search",
    "find",
    "read",
    "show",
    "view",
    "fetch",
    "lookup",
    "describe",
}


class Environment(Protocol):
    """The state of one episode. The injector and the guard wrap it, with the same protocol."""

    @property
    def tools(self) -> list[ToolSpec]:
        """Those on offer now. A fault can change them."""
        ...

    async def call(self, call: ToolCall) -> Message: ...

    async def snapshot(self) -> Snapshot: ...

    async def restore(self, snapshot: Snapshot) -> None: ...

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        """How the state differs from the initial one, for the verifier."""
        ...


class EnvSpec(Record):
    """An environment as declared in its env.yaml."""

    # Of the whole folder. People leave it out, so it must always default to the first.
    format_version: FormatVersion = 1
    description: str
    system_prompt: str = ""
    builtin: bool = False
    ignore_columns: list[str] = []
    tools: dict[str, ToolTraits] = {}
    # In place of environments.max_calls, for tasks that are longer than most.
    max_calls: int | None = Field(default=None, ge=1)
    # How often an agent may repeat a call that was refused for good.
    max_repeats: int = Field(default=2, ge=0)
    # The kinds of fault that its verifier can judge. None allows all.
    fault_kinds: list[Kind] | None = None
    sandbox: bool = False
    mcp: McpSettings | None = None
    source: str | None = None

    @property
    def source_name(self) -> str:
        plain = (self.source or "").partition(":")[0] or ("sandbox" if self.sandbox else "native")
        return "mcp" if self.mcp else plain

    @property
    def imported(self) -> bool:
        return bool(self.source and SOURCES[self.source_name].imported)

    def allows(self, kind: str) -> bool:
        return self.fault_kinds is None or kind in self.fault_kinds

    def traits(self, tool: str) -> ToolTraits:
        return self.tools.get(tool) or ToolTraits()

    @property
    def refresh_tool(self) -> str | None:
        return next((name for name, tool in self.tools.items() if tool.refreshes_credentials), None)


class Toolbox(Protocol):
    """Tools and their traits: an environment's, or those of a server behind the proxy."""

    @property
    def id(self) -> str: ...

    @property
    def spec(self) -> EnvSpec: ...

    @property
    def tools(self) -> list[ToolSpec]: ...


@dataclass(frozen=True)
class KnownTools:
    id: str
    spec: EnvSpec
    tools: list[ToolSpec]


@dataclass(frozen=True)
class Candidate:
    """A task that is yet to be admitted. Its plan and its facts may still name `{result.KEY}`."""

    template: str
    task: Task
    row: dict[str, Any]
    check: str | None
    split: Split | None = None


def looks_read_only(tool: str) -> bool:
    """A guess from the name, for logs, which seldom say. Never a reason to make a call."""
    first = re.split(r"[_.-]|(?<=[a-z])(?=[A-Z])", tool.rpartition("__")[2])[0].lower()
    return first in READING_VERBS


def check_traits(declared: dict[str, ToolTraits], tools: Sequence[ToolSpec], where: str) -> None:
    schemas = {tool.name: tool.parameters for tool in tools}
    for name, traits in declared.items():
        helpers = [tool for tool in (traits.read_back, traits.alternative) if tool]
        if unknown := [tool for tool in (name, *helpers) if tool not in schemas]:
            raise FactoryError(
                f"{where}: there is no tool {unknown[0]}. The tools: {', '.join(schemas)}."
            )
        arguments = schemas[name]["properties"]
        if traits.id_argument and traits.id_argument not in arguments:
            raise FactoryError(
                f"{where}: {name} has no argument {traits.id_argument}. "
                f"Its arguments: {', '.join(arguments)}."
            )
        for helper in helpers:
            mapped = traits.arguments_for(helper)
            known = [(helper, [*mapped]), (name, placeholders(mapped))]
            for tool, used in known:
                spec = next(each for each in tools if each.name == tool)
                if unknown := sorted(set(used) - {*spec.parameters["properties"], *spec.formerly}):
                    raise FactoryError(
                        f"{where}: {tool} has no argument {unknown[0]}, which {name} maps to "
                        f"{helper}. Its arguments: {', '.join(spec.parameters['properties'])}."
                    )
            carried = carried_over(ToolCall(name=name, arguments=arguments), helper, tools, traits)
            if needed := sorted(set(schemas[helper].get("required", [])) - set(carried.arguments)):
                raise FactoryError(
                    f"{where}: {helper} needs {needed[0]}, which a call to {name} does not "
                    f"carry. Name them alike, or write {{tool: {helper}, arguments: "
                    f'{{{needed[0]}: "{{ITS_NAME_IN_{name}}}"}}}}.'
                )


def carried_over(
    call: ToolCall, target: str, tools: Sequence[ToolSpec], traits: ToolTraits
) -> ToolCall:
    """A call to `target` with those of `call`'s arguments that it takes, under any name so far."""
    by_name = {tool.name: tool for tool in tools}
    taker, giver = by_name[target], by_name.get(call.name)
    arguments, values = {}, dict[str, Any]()
    for name, value in call.arguments.items():
        former = [old for old, new in (giver.formerly if giver else {}).items() if new == name]
        values |= dict.fromkeys([name, *former], value)
        names = (taker.formerly.get(each, each) for each in (name, *former))
        if taken := next((each for each in names if each in taker.parameters["properties"]), None):
            arguments[taken] = value
    for name, template in traits.arguments_for(target).items():
        # An optional argument that the call left out is left out here too.
        with suppress(KeyError):
            arguments[taker.formerly.get(name, name)] = with_values(template, values)
    return ToolCall(name=target, arguments=arguments)


@cache
def _validator(schema: str) -> Any:
    return Draft202012Validator(json.loads(schema))


def invalid_call(call: ToolCall, tools: Sequence[ToolSpec]) -> str | None:
    """Why the call does not fit any tool, in words meant for the agent."""
    tool = next((tool for tool in tools if tool.name == call.name), None)
    if tool is None:
        return f"There is no tool {call.name}. Tools: {', '.join(tool.name for tool in tools)}."
    if call.broken_arguments is not None:
        return f"The arguments of {call.name} are not a JSON object."
    schema = tool.parameters
    is_open = (
        schema.get("additionalProperties", False) is not False or "patternProperties" in schema
    )
    if not is_open and (unknown := sorted(set(call.arguments) - set(schema["properties"]))):
        return f"{call.name} takes no argument {', '.join(unknown)}."
    problem = best_match(_validator(json.dumps(tool.parameters)).iter_errors(call.arguments))
    return f"Invalid arguments for {call.name}: {problem.message}." if problem else None
