"""What differs between two contracts, and which of the differences are plain renames."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any, TypeVar

from reflex_factory.schemas.contracts import Contract, Shape, ToolChange
from reflex_factory.schemas.messages import ToolSpec

T = TypeVar("T")
ALIKE = 0.9


def _renames(
    before: Mapping[str, T], after: Mapping[str, T], same: Callable[[T, T], bool]
) -> dict[str, str]:
    """Names that went and came, where each fits one other and no more."""
    pairs = [
        (old, new)
        for old in before
        if old not in after
        for new in after
        if new not in before and same(before[old], after[new])
    ]
    names = [name for pair in pairs for name in pair]
    return {old: new for old, new in pairs if names.count(old) == names.count(new) == 1}


def _bare(schema: Any) -> Any:
    """Titles are made from names, and so change with them."""
    if not isinstance(schema, dict):
        return schema
    return {
        key: _bare(value)
        for key, value in schema.items()
        if key != "title" or not isinstance(value, str)
    }


def _parameters(tool: ToolSpec) -> dict[str, Any]:
    required = tool.parameters.get("required", [])
    return {
        name: (_bare(schema), name in required)
        for name, schema in tool.parameters["properties"].items()
    }


def _same_tool(old: ToolSpec, new: ToolSpec) -> bool:
    said = old.description.replace(old.name, new.name)
    alike = bool(said) and SequenceMatcher(None, said, new.description).ratio() >= ALIKE
    return alike and _parameters(old) == _parameters(new)


def tool_renames(before: list[ToolSpec], after: list[ToolSpec]) -> dict[str, str]:
    return _renames(
        {each.name: each for each in before}, {each.name: each for each in after}, _same_tool
    )


def argument_renames(old: ToolSpec, new: ToolSpec) -> dict[str, str]:
    def same_but_for_words(first: Any, second: Any) -> bool:
        wordless = [
            ({**each[0], "description": ""} if isinstance(each[0], dict) else each[0], each[1])
            for each in (first, second)
        ]
        return wordless[0] == wordless[1]

    before, after = _parameters(old), _parameters(new)
    return _renames(before, after, same_but_for_words) | _renames(before, after, operator.eq)


def field_renames(before: Shape, after: Shape) -> dict[str, str]:
    """At the top of a result, which is all that a plan can name."""
    top = [
        {path: types for path, types in shape.items() if path.isidentifier()}
        for shape in (before, after)
    ]
    return _renames(top[0], top[1], operator.eq)


def _described(before: Mapping[str, Any], after: Mapping[str, Any], renames: dict[str, str]) -> str:
    parts = [f"{old} is now {new}" for old, new in renames.items()]
    parts += [f"{name} is gone" for name in before if name not in after and name not in renames]
    parts += [
        f"{name} is new" for name in after if name not in before and name not in renames.values()
    ]
    return ", ".join(
        parts
        + [f"{name} differs" for name in before if name in after and before[name] != after[name]]
    )


def _behaviour(before: Contract, after: Contract, renamed: dict[str, str]) -> Counter[str]:
    """By tool, the plans in which it is the first to answer the same values differently."""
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
    renamed = tool_renames(before.tools, after.tools)
    earlier = {renamed.get(tool.name, tool.name): tool for tool in before.tools}
    now = {tool.name: tool for tool in after.tools}
    behaviour = _behaviour(before, after, renamed)
    yield from (ToolChange(tool=name, what="removed") for name in earlier if name not in now)
    for name, new in now.items():
        if (old := earlier.get(name)) is None:
            yield ToolChange(tool=name, what="added")
            continue
        shapes = before.shapes.get(old.name), after.shapes.get(name)
        parameters = _described(_parameters(old), _parameters(new), argument_renames(old, new))
        # Other tasks show other fields, so only a plan that answers differently proves a new shape.
        shape = (
            _described(shapes[0], shapes[1], field_renames(shapes[0], shapes[1]))
            if shapes[0] and shapes[1] and behaviour[name]
            else ""
        )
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
