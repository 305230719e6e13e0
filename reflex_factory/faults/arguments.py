"""The changes to arguments that an error can demand."""

from typing import Any

from reflex_factory.schemas.messages import ToolSpec


def is_free_text(value: str) -> bool:
    """Such as SQL or a message, where another letter case can mean something else."""
    return len(value.split()) > 1


def with_key(arguments: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new if name == old else name: value for name, value in arguments.items()}


def with_parameter_renamed(tool: ToolSpec, old: str, new: str) -> ToolSpec:
    schema = tool.parameters | {"properties": with_key(tool.parameters["properties"], old, new)}
    if "required" in schema:
        schema["required"] = [new if name == old else name for name in schema["required"]]
    return tool.model_copy(update={"parameters": schema})
