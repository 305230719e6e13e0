"""Helpers for faults that ask the agent to change an argument's name or value."""

from typing import Any

from reflex_factory.schemas.messages import ToolSpec


def is_free_text(value: str) -> bool:
    """Return whether a value has several words, as SQL or a message does.

    In such a value another letter case can mean something else.
    """
    return len(value.split()) > 1


def with_key(arguments: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    """Return the arguments with the key `old` renamed to `new`, in the same order."""
    return {new if name == old else name: value for name, value in arguments.items()}


def with_parameter_renamed(tool: ToolSpec, old: str, new: str) -> ToolSpec:
    """Return the tool with the parameter `old` called `new` in its schema."""
    schema = tool.parameters | {"properties": with_key(tool.parameters["properties"], old, new)}
    if "required" in schema:
        schema["required"] = [new if name == old else name for name in schema["required"]]
    return tool.model_copy(update={"parameters": schema})
