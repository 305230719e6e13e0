"""Writes the environment folder for live MCP servers."""

import os
import re
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from pydantic import ValidationError

from reflex_factory.envs.folders import new_folder, write_spec
from reflex_factory.envs.mcp.folder import pack
from reflex_factory.envs.mcp.settings import FOLDER, McpSettings, Server
from reflex_factory.envs.mcp.vault import Vault
from reflex_factory.envs.protocol import EnvSpec, ToolTraits
from reflex_factory.envs.sources.mcp import McpSource
from reflex_factory.prompts import render_template
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.atomic import write_bytes
from reflex_factory.store.user_files import explain, shown

ARCHIVE = "state.tar"
SCRIPTS = {".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".jar"}


@dataclass(frozen=True)
class Request:
    servers: dict[str, Server]
    folder: Path | None
    reset: list[str]
    only: list[str]
    read_only: list[str]
    allow_writes: list[str]
    keep_running: bool
    system_prompt: str


@dataclass(frozen=True)
class Added:
    reads: list[str]
    writes: list[str]
    withheld: list[str]
    # Values that were given in the clear, and are now expected in these variables.
    variables: list[str]


def _anchored(text: str, folder: Path | None) -> str:
    """Servers run elsewhere than here, and must be pointed at the copy of their folder."""
    flag, equals, value = text.partition("=") if text.startswith("-") else ("", "", text)
    path = Path(os.path.expanduser(value))  # noqa: PTH111
    if not value or not os.path.exists(path):  # noqa: PTH110
        return text
    # A server whose own script is in the folder may still keep its data elsewhere.
    if folder and path.resolve().is_relative_to(folder.resolve()) and path.suffix not in SCRIPTS:
        return f"{flag}{equals}{FOLDER / path.resolve().relative_to(folder.resolve())}"
    # A bare word is more likely a package or a subcommand than the folder of that name.
    return f"{flag}{equals}{path.absolute()}" if re.search(r"[./\\]", value) else text


def _refuse_other_folders(server: str, arguments: list[str]) -> None:
    for before, argument in pairwise(["", *arguments]):
        launcher_flag = before in ("--directory", "--project", "--prefix", "--from")
        if argument.startswith("/") and os.path.isdir(argument) and not launcher_flag:  # noqa: PTH112
            raise FactoryError(
                f"{server} is also given {argument}, where its writes would be real. Leave that "
                "out, or move it into the folder."
            )


def _settings(request: Request, vault: Vault) -> McpSettings:
    folder, servers = request.folder, {}
    for name, server in request.servers.items():
        anchored = {
            "command": server.command and _anchored(server.command, None),
            "args": [_anchored(each, folder) for each in server.args],
            "env": {key: _anchored(value, folder) for key, value in server.env.items()},
        }
        servers[name] = vault.server(name, server.model_copy(update=anchored))
        if servers[name].uses_folder and not request.reset:
            _refuse_other_folders(name, servers[name].args)
    if folder and not any(server.uses_folder for server in servers.values()):
        raise FactoryError(
            f"No server's command names {shown(folder)}, so its writes would not go to a copy. "
            f"Pass that path, or {FOLDER}, to the server."
        )
    try:
        return McpSettings(
            servers=servers,
            folder=ARCHIVE if folder else None,
            reset=vault.arguments("reset", [_anchored(each, None) for each in request.reset]),
            keep_running=request.keep_running,
            only=request.only,
            allow_writes=request.allow_writes,
        )
    except ValidationError as error:
        raise FactoryError(
            explain(error.errors()[0], McpSettings).replace("the file", "This")
        ) from None


def _describe(folder: Path, request: Request, mcp: McpSettings) -> tuple[EnvSpec, Added]:
    description = f"The tools of {', '.join(mcp.servers)}."
    spec = EnvSpec(description=description, system_prompt=request.system_prompt, mcp=mcp)
    definition = McpSource(folder, spec)
    try:
        listed = definition.listed
    finally:
        definition.close()
    if unknown := sorted({*request.read_only, *mcp.only, *mcp.allow_writes} - set(listed)):
        raise FactoryError(f"No server has {unknown[0]}. Their tools: {', '.join(listed)}.")
    reads = [
        alias
        for alias, tool in listed.items()
        if tool.listed.read_only or alias in request.read_only
    ]
    traits = dict.fromkeys(reads, ToolTraits(read_only=True))
    definition.spec = spec = spec.model_copy(update={"tools": traits})
    offered = [tool.name for tool in definition.tools]
    if not offered:
        raise FactoryError(
            "No tool says that it is read-only, and the server's state cannot be isolated. Give "
            f"--folder or --reset, or name reads with --read-only. Its tools: {', '.join(listed)}."
        )
    return spec, Added(
        reads=[alias for alias in offered if alias in reads],
        writes=[alias for alias in offered if alias not in reads],
        withheld=[alias for alias in mcp.only or listed if alias not in offered],
        variables=[],
    )


def add_environment(target: Path, request: Request) -> Added:
    """The folder appears whole or not at all. No tool is called."""
    vault = Vault()
    mcp = _settings(request, vault)
    os.environ.update(vault.values)
    with new_folder(target) as staged:
        if request.folder:
            pack(request.folder, staged / ARCHIVE)
        spec, added = _describe(staged, request, mcp)
        write_spec(staged, spec)
        write_bytes(staged / "tasks.yaml", render_template(__file__, "tasks.yaml").encode())
    return replace(added, variables=list(vault.values))
