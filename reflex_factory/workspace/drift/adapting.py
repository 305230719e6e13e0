"""Writes the plain changes into migrations.yaml, so that plans and traits follow their tools."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from reflex_factory.envs.folders import load_definition
from reflex_factory.envs.functions import load_tools
from reflex_factory.envs.migrations import (
    migrated_spec,
    read_migrations,
    with_former_names,
    write_migrations,
)
from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.schemas.contracts import Contract, Migrations
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import ToolSpec
from reflex_factory.schemas.trait_rules import check_traits
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.store.hashing import digest
from reflex_factory.store.user_files import read_yaml
from reflex_factory.workspace.drift.changes import argument_renames, field_renames, tool_renames

LINKS = ("id_argument", "read_back", "alternative")


def _chained(
    known: dict[str, str], new: dict[str, str], present: Collection[str]
) -> dict[str, str]:
    """Every earlier name leads to today's. One that is in use again leads nowhere."""
    chained = {old: new.get(name, name) for old, name in known.items()} | new
    return {old: name for old, name in chained.items() if old not in present}


def _listed_tools(folder: Path, spec: EnvSpec) -> list[ToolSpec]:
    """All that are there, whatever env.yaml says of them."""
    if spec.sandbox:
        from reflex_factory.envs.sandbox.process import Sandbox

        listed = Sandbox("reflex_factory.envs.sources.sandbox:ToolLister", folder).ask("tools")
        return [ToolSpec.model_validate(each) for each in listed]
    if spec.source_name == "native":
        return [each.spec for each in load_tools(folder / "tools.py").values()]
    definition: Any = load_definition(folder)
    try:
        return [each.spec for each in definition.listed.values()] if spec.mcp else definition.tools
    finally:
        definition.close()


def _lapsed(spec: EnvSpec, tools: list[ToolSpec]) -> dict[str, list[str]]:
    def fits(name: str, key: str) -> bool:
        alone = spec.tools[name].model_dump(include={key, f"{key}_arguments"})
        try:
            check_traits({name: ToolTraits.model_validate(alone)}, tools, "")
        except FactoryError:
            return False
        return True

    names = [tool.name for tool in tools if tool.name in spec.tools]
    return {
        name: unfit for name in names if (unfit := [key for key in LINKS if not fits(name, key)])
    }


def follow_tools(folder: Path, last: Contract) -> None:
    spec, known = read_yaml(folder / "env.yaml", EnvSpec), read_migrations(folder)
    if spec.imported:
        return
    tools = _listed_tools(folder, spec)
    now = {tool.name: tool for tool in tools}
    renamed = tool_renames(last.tools, [tool for tool in tools if tool.name not in last.hidden])
    earlier = {renamed.get(tool.name, tool.name): tool for tool in last.tools}
    former = {renamed.get(name, name): names for name, names in known.arguments.items()}
    arguments = {}
    for name, tool in now.items():
        new = argument_renames(earlier.get(name, tool), tool)
        if names := _chained(former.get(name, {}), new, tool.parameters["properties"]):
            arguments[name] = names
    followed = known.model_copy(
        update={
            "tools": _chained(known.tools, renamed, now),
            "arguments": arguments,
            "results": {renamed.get(name, name): names for name, names in known.results.items()},
            "removed": sorted({*known.removed, *earlier} - set(now)),
        }
    )
    # With the tools as they were, a trait that does not fit is the user's slip, and an error.
    unchanged = digest([now.get(each.name) for each in last.tools]) == digest(last.tools)
    if unchanged and followed == known and not known.lapsed:
        return
    unlapsed = migrated_spec(spec, followed.model_copy(update={"lapsed": {}}))
    write_migrations(folder, followed)
    lapsed = _lapsed(unlapsed, with_former_names(tools, folder))
    write_migrations(folder, followed.model_copy(update={"lapsed": lapsed}))


def follow_results(folder: Path, last: Contract, now: Contract) -> bool:
    """Whether a result's field was renamed, which plans that name it then follow."""
    known: Migrations = read_migrations(folder)
    results = dict(known.results)
    for name, shape in now.shapes.items():
        if name in last.shapes:
            renamed = field_renames(last.shapes[name], shape)
            results[name] = _chained(results.get(name, {}), renamed, shape)
    results = {name: names for name, names in results.items() if names}
    write_migrations(folder, known.model_copy(update={"results": results}))
    return results != known.results
