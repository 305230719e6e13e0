"""Adapts tools of LangChain, the OpenAI Agents SDK and Pydantic AI to one form."""

import copy
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NoReturn

from reflex_factory.schemas.errors import FactoryError, ToolError

# What the Agents SDK returns, by default, in place of raising.
AGENTS_FAILURE = "An error occurred while "


@dataclass(frozen=True)
class PythonTool:
    """A tool of any framework, in the one form in which it is listed and called."""

    name: str
    description: str
    schema: Any
    # This takes the arguments, and gives the result or an awaitable of it.
    run: Callable[[dict[str, Any]], Any]


async def awaited(result: Any) -> Any:
    """Return the result of a function that may or may not be async."""
    return await result if inspect.isawaitable(result) else result


def _langchain_content(result: Any) -> Any:
    """Return what a `ToolMessage` holds, or raise it if the message reports a failure."""
    if getattr(result, "type", None) != "tool" or not hasattr(result, "tool_call_id"):
        return result
    if result.status != "error":
        return result.content
    blocks = result.content if isinstance(result.content, list) else [result.content]
    texts = (block.get("text", block) if isinstance(block, dict) else block for block in blocks)
    raise ToolError("\n".join(map(str, texts)))


def _from_langchain(tool: Any) -> PythonTool:
    """Adapt a LangChain tool, so that a failure which it handles itself is still an error."""
    schema = tool.tool_call_schema
    schema = schema if isinstance(schema, dict) else schema.model_json_schema()
    # Its ainvoke would move a plain function to another thread.
    invoke = tool.invoke if getattr(tool, "func", None) else tool.ainvoke
    # Only the reply to a whole tool call tells a handled failure from a success. Other tools get
    # bare arguments, because that reply also turns a record with a date in it into Python's repr.
    needs_whole_call = (
        getattr(tool, "handle_tool_error", False)
        or getattr(tool, "handle_validation_error", False)
        or "tool_call_id" in getattr(getattr(tool, "args_schema", None), "model_fields", {})
    )

    async def content_later(pending: Any) -> Any:
        return _langchain_content(await pending)

    def run(arguments: dict[str, Any]) -> Any:
        call = {"type": "tool_call", "id": "call", "name": tool.name, "args": arguments}
        result = invoke(call if needs_whole_call else arguments)
        return content_later(result) if inspect.isawaitable(result) else _langchain_content(result)

    return PythonTool(tool.name, tool.description, schema, run)


def _with_failures_raised(tool: Any) -> Any:
    """Return an Agents SDK tool that raises the words of its `failure_error_function`."""
    word_failure = getattr(tool, "_failure_error_function", None)
    if word_failure is None:
        return tool

    async def fail(context: Any, error: Exception) -> NoReturn:
        words = await awaited(word_failure(context, error))
        raise error if words is None else ToolError(str(words))

    # The user's own agent may hold the same tool.
    raising = copy.copy(tool)
    raising._failure_error_function = fail
    return raising


def _from_agents_sdk(tool: Any) -> PythonTool:
    """Adapt a tool of the OpenAI Agents SDK, so that its failures are raised."""
    tool = _with_failures_raised(tool)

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


def _from_pydantic_ai(tool: Any) -> PythonTool:
    """Adapt a Pydantic AI tool, or raise if it needs the context of an agent's run."""
    if tool.takes_ctx:
        raise FactoryError(
            f"{tool.name} takes a RunContext, which only an agent has. Wrap it in a plain "
            "function, or leave it out of __all__."
        )
    schema = tool.function_schema

    async def run(arguments: dict[str, Any]) -> Any:
        result = await awaited(schema.call(schema.validator.validate_python(arguments), None))
        # The rest of a ToolReturn, such as its metadata, is no part of the tool's result.
        return result.return_value if getattr(result, "kind", None) == "tool-return" else result

    return PythonTool(tool.name, tool.description or "", schema.json_schema, run)


# Each framework is recognised by an attribute that only its tools have.
ADAPTERS = {
    "tool_call_schema": _from_langchain,
    "on_invoke_tool": _from_agents_sdk,
    "function_schema": _from_pydantic_ai,
}


def framework_tools(value: Any) -> list[PythonTool]:
    """Return the tools in a framework's tool, list of tools or toolset. Other values have none."""
    if isinstance(value, type):
        return []
    if adapters := [adapter for attribute, adapter in ADAPTERS.items() if attribute in dir(value)]:
        return [adapters[0](value)]
    toolset = value.tools if "add_function" in dir(value) and "tools" in dir(value) else {}
    members = value if isinstance(value, list | tuple) else toolset.values()
    return [
        adapter(member)
        for member in members
        for attribute, adapter in ADAPTERS.items()
        if attribute in dir(member)
    ]
