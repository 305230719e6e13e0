"""Tools of LangChain, the OpenAI Agents SDK and Pydantic AI, known by what they offer."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from reflex_factory.schemas.errors import FactoryError, ToolError

# What the Agents SDK returns, by default, in place of raising.
AGENTS_FAILURE = "An error occurred while "


@dataclass(frozen=True)
class PythonTool:
    name: str
    description: str
    schema: Any
    # Takes the arguments, and gives the result or an awaitable of it.
    run: Callable[[dict[str, Any]], Any]


def _of_langchain(tool: Any) -> PythonTool:
    schema = tool.tool_call_schema
    schema = schema if isinstance(schema, dict) else schema.model_json_schema()
    # Its ainvoke would move a plain function to another thread.
    run = tool.invoke if getattr(tool, "func", None) else tool.ainvoke
    return PythonTool(tool.name, tool.description, schema, run)


def _of_agents(tool: Any) -> PythonTool:
    async def run(arguments: dict[str, Any]) -> Any:
        text = json.dumps(arguments)
        context = import_module("agents.tool_context").ToolContext(
            context=None, tool_name=tool.name, tool_call_id="call", tool_arguments=text
        )
        result = await tool.on_invoke_tool(context, text)
        if isinstance(result, str) and result.startswith(AGENTS_FAILURE):
            raise ToolError(result)
        return result

    # Its strict schemas require every argument, also those that have a default.
    schema = tool.params_json_schema
    required = [
        name for name in schema.get("required", []) if "default" not in schema["properties"][name]
    ]
    return PythonTool(tool.name, tool.description, schema | {"required": required}, run)


def _of_pydantic_ai(tool: Any) -> PythonTool:
    if tool.takes_ctx:
        raise FactoryError(
            f"{tool.name} takes a RunContext, which only an agent has. Wrap it in a plain "
            "function, or leave it out of __all__."
        )
    schema = tool.function_schema

    def run(arguments: dict[str, Any]) -> Any:
        return schema.call(schema.validator.validate_python(arguments), None)

    return PythonTool(tool.name, tool.description or "", schema.json_schema, run)


KNOWN_BY = {
    "tool_call_schema": _of_langchain,
    "on_invoke_tool": _of_agents,
    "function_schema": _of_pydantic_ai,
}


def framework_tools(value: Any) -> list[PythonTool]:
    """Of a tool, a list of them, or a toolset."""
    if isinstance(value, type):
        return []
    if adapters := [adapter for mark, adapter in KNOWN_BY.items() if mark in dir(value)]:
        return [adapters[0](value)]
    toolset = value.tools if "add_function" in dir(value) and "tools" in dir(value) else {}
    members = value if isinstance(value, list | tuple) else toolset.values()
    return [
        adapter(each) for each in members for mark, adapter in KNOWN_BY.items() if mark in dir(each)
    ]
