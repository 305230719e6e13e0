"""Compares two contracts of an environment, and recognises the changes that are only renames."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any, TypeVar

from reflex_factory.schemas.contracts import Contract, Shape, ToolChange
from reflex_factory.schemas.messages import ToolSpec

T = TypeVar("T")
LEAST_SIMILARITY = 0.9


def _renames(
    before: Mapping[str, T], after: Mapping[str, T], same: Callable[[T, T], bool]
) -> dict[str, str]:
    """Return old names mapped to new, where a removed and an added item match only each other."""
    pairs = [
        (old, new)
        for old in before
        if old not in after
        for new in after
        if new not in before and same(before[old], after[new])
    ]
    names = [name for pair in pairs for name in pair]
    return {old: new for old, new in pairs if names.count(old) == names.count(new) == 1}


def _without_titles(schema: Any) -> Any:
    """Return a JSON schema without its titles, which are made from names and change with them."""
    if not isinstance(schema, dict):
        return schema
    return {
        key: _without_titles(value)
        for key, value in schema.items()
        if key != "title" or not isinstance(value, str)
    }


def _parameters(tool: ToolSpec) -> dict[str, Any]:
    """Return each argument's schema, without titles, and whether the argument is required."""
    required = tool.parameters.get("required", [])
    return {
        name: (_without_titles(schema), name in required)
        for name, schema in tool.parameters["properties"].items()
    }


def _same_tool(old: ToolSpec, new: ToolSpec) -> bool:
    """Return whether two tools have the same arguments and nearly the same description."""
    expected = old.description.replace(old.name, new.name)
    alike = (
        bool(expected)
        and SequenceMatcher(None, expected, new.description).ratio() >= LEAST_SIMILARITY
    )
    return alike and _parameters(old) == _parameters(new)


def tool_renames(before: list[ToolSpec], after: list[ToolSpec]) -> dict[str, str]:
    """Return the old name of each renamed tool, mapped to its new one."""
    old, new = ({tool.name: tool for tool in tools} for tools in (before, after))
    return _renames(old, new, _same_tool)


def argument_renames(old: ToolSpec, new: ToolSpec) -> dict[str, str]:
    """Return the old name of each renamed argument, mapped to its new one."""

    def without_description(schema: Any, required: bool) -> Any:
        return (schema | {"description": ""} if isinstance(schema, dict) else schema), required

    before, after = _parameters(old), _parameters(new)
    alike = _renames(
        before,
        after,
        lambda first, second: without_description(*first) == without_description(*second),
    )
    return alike | _renames(before, after, operator.eq)


def field_renames(before: Shape, after: Shape) -> dict[str, str]:
    """Return the renamed fields at the top level of a result. A plan can name no deeper ones."""
    top = [
        {path: types for path, types in shape.items() if path.isidentifier()}
        for shape in (before, after)
    ]
    return _renames(top[0], top[1], operator.eq)


def _described(before: Mapping[str, Any], after: Mapping[str, Any], renames: dict[str, str]) -> str:
    """Return the differences between two mappings in words, such as "id is now order_id"."""
    parts = [f"{old} is now {new}" for old, new in renames.items()]
    parts += [f"{name} is gone" for name in before if name not in after and name not in renames]
    parts += [
        f"{name} is new" for name in after if name not in before and name not in renames.values()
    ]
    kept = [name for name in before if name in after]
    parts += [f"{name} differs" for name in kept if before[name] != after[name]]
    return ", ".join(parts)


def _changed_answers(before: Contract, after: Contract, renamed: dict[str, str]) -> Counter[str]:
    """Count, by tool, the plans in which it is the first to answer the same values differently."""
    found: Counter[str] = Counter()
    for task_id, steps in after.replays.items():
        for (tool, asked, got), now in zip(before.replays.get(task_id, []), steps, strict=False):
            if (renamed.get(tool, tool), asked) != now[:2]:
                break
            if got != now[2]:
                found[now[0]] += 1
                break
    return found


def changes_between(before: Contract, after: Contract) -> Iterator[ToolChange]:
    """Yield each way in which a tool differs between two contracts."""
    renamed = tool_renames(before.tools, after.tools)
    earlier = {renamed.get(tool.name, tool.name): tool for tool in before.tools}
    now = {tool.name: tool for tool in after.tools}
    behaviour = _changed_answers(before, after, renamed)
    yield from (ToolChange(tool=name, what="removed") for name in earlier if name not in now)
    for name, new in now.items():
        if (old := earlier.get(name)) is None:
            yield ToolChange(tool=name, what="added")
            continue
        old_shape, new_shape = before.shapes.get(old.name), after.shapes.get(name)
        parameters = _described(_parameters(old), _parameters(new), argument_renames(old, new))
        # Other tasks show other fields, so only a plan that answers differently proves a new shape.
        shape = ""
        if old_shape and new_shape and behaviour[name]:
            shape = _described(old_shape, new_shape, field_renames(old_shape, new_shape))
        if old.name != name:
            yield ToolChange(tool=name, what="renamed", detail=f"it was {old.name}")
        elif old.description != new.description:
            yield ToolChange(tool=name, what="description")
        if parameters:
            yield ToolChange(tool=name, what="parameters", detail=parameters)
        if shape:
            yield ToolChange(tool=name, what="result shape", detail=shape)
        elif behaviour[name] and not parameters:
            yield ToolChange(
                tool=name, what="behaviour", detail=f"in {behaviour[name]} reference plans"
            )
