"""What an error demands of its caller, and whether a call and its environment allow that."""

from typing import Any

from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.faults.catalog import cue_of
from reflex_factory.schemas.messages import Cue, ToolCall, ToolSpec
from reflex_factory.schemas.records import Strike
from reflex_factory.store.hashing import pick

CORRECTED: tuple[Cue, ...] = ("moved", "rejected", "renamed", "ask_fact")


def correction(call: ToolCall, cue: Cue, spec: EnvSpec, key: object) -> tuple[str, str] | None:
    """The argument that an error refuses, and the value or the name that it asks for."""
    if cue == "renamed" and call.arguments:
        old = pick(sorted(call.arguments), key, "renamed")
        return old, pick(["target_{}", "{}_ref", "{}_value", "{}_v2"], key, "name").format(old)
    texts = {
        name: value for name, value in sorted(call.arguments.items()) if isinstance(value, str)
    }
    if cue in ("moved", "ask_fact"):
        name = spec.traits(call.name).id_argument
        suffix = pick(["-B", "-v2", "-R1", "-new", "-02"], key, "moved")
        return (name, texts[name] + suffix) if name in texts else None
    cased = [name for name, value in texts.items() if value.upper() != value.lower()]
    if not cased:
        return None
    name = min(cased, key=lambda name: len(texts[name]))
    value = texts[name]
    return name, value.upper() if value.islower() else value.lower()


def is_free_text(value: str) -> bool:
    """Such as SQL or a message, where another letter case can mean something else."""
    return len(value.split()) > 1


def can_strike(strike: Strike, call: ToolCall, spec: EnvSpec) -> bool:
    cue, traits = cue_of(strike), spec.traits(call.name)
    if cue in CORRECTED:
        return correction(call, cue, spec, "") is not None
    if cue == "expired":
        return spec.refresh_tool not in (None, call.name)
    return traits.writes or (cue != "ask_approval" and strike.kind != "partial")


def with_key(arguments: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new if name == old else name: value for name, value in arguments.items()}


def with_parameter_renamed(tool: ToolSpec, old: str, new: str) -> ToolSpec:
    schema = tool.parameters | {"properties": with_key(tool.parameters["properties"], old, new)}
    if "required" in schema:
        schema["required"] = [new if name == old else name for name in schema["required"]]
    return tool.model_copy(update={"parameters": schema})
