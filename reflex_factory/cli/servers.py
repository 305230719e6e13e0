"""env add, env tools and env serve."""

import os
import shlex
import sys
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reflex_factory.cli.output import (
    JsonFlag,
    chosen_from,
    comma_separated,
    print_json,
    stray_output_to_stderr,
)
from reflex_factory.cli.proxy import Kinds, Rate, ReadOnly, RulesFile, Seed, StrikeFlag
from reflex_factory.schemas.errors import FactoryError

if TYPE_CHECKING:
    from reflex_factory.envs.tool_lists import ToolFile

SourceWords = Annotated[
    list[str],
    typer.Argument(help="A URL, a file, or after -- a server's command.", metavar="SOURCE"),
]
Headers = Annotated[
    list[str] | None,
    typer.Option("--header", help="For a URL, such as 'Authorization: Bearer ${KEY}'."),
]


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise FactoryError(f"A command cannot be split into words: {error}.") from error


def _read_source(name: str, source: list[str], headers: list[str] | None) -> "ToolFile":
    from reflex_factory.envs.mcp.settings import Server
    from reflex_factory.envs.tool_lists import ToolFile, read_tool_file
    from reflex_factory.store.user_files import DATA_FILES

    first, alone = source[0], len(source) == 1
    if any(":" not in header for header in headers or []):
        raise FactoryError("--header takes 'NAME: VALUE', such as 'Authorization: Bearer ${KEY}'.")
    if alone and first.startswith(("http://", "https://")):
        pairs = [header.split(":", 1) for header in headers or []]
        fields = {key.strip(): value.strip() for key, value in pairs}
        return ToolFile(servers={name: Server(url=first, headers=fields)})
    if headers:
        raise FactoryError("--header goes with a URL. In an mcpServers file, write `headers`.")
    # A long command is no valid path, which Path.is_file would raise about.
    plain_file = os.access(first, os.R_OK) and not os.access(first, os.X_OK)
    if alone and (plain_file or first.lower().endswith(DATA_FILES)):
        return read_tool_file(Path(first))
    command, *arguments = (_words(first) or ["?"]) if alone else source
    return ToolFile(servers={name: Server(command=command, args=arguments)})


def add(
    env_id: Annotated[str, typer.Argument(help="The new environment's id.", metavar="ID")],
    source: SourceWords,
    header: Headers = None,
    folder: Annotated[
        Path | None, typer.Option(help="The folder that the server works in. Episodes get copies.")
    ] = None,
    reset: Annotated[
        str, typer.Option(help="A command that restores the server's initial state.")
    ] = "",
    keep_running: Annotated[
        bool,
        typer.Option(
            "--keep-running", help="The server holds nothing in memory, so needs no restart."
        ),
    ] = False,
    servers: Annotated[
        str, typer.Option(help="Which of a file's servers, separated by commas.")
    ] = "",
    tools: Annotated[str, typer.Option(help="The only tools that agents see.")] = "",
    read_only: ReadOnly = "",
    allow_writes: Annotated[
        str, typer.Option(help="Write tools to call for real, on a server that is not isolated.")
    ] = "",
    system_prompt: Annotated[str, typer.Option(help="Your agent's system prompt, or @FILE.")] = "",
) -> None:
    """Make an environment from live MCP servers, from bfcl:CATEGORY, from agentdojo:SUITE[:short],
    or from envscaler:ENVIRONMENTS.json SCENARIOS.json."""
    from reflex_factory.cli.surroundings import new_environments_folder, surroundings
    from reflex_factory.envs.folders import check_id
    from reflex_factory.envs.mcp.adding import Request, add_environment
    from reflex_factory.schemas.registry import SOURCES
    from reflex_factory.store.user_files import read_text, shown

    surroundings()
    check_id(env_id)
    target = new_environments_folder() / env_id
    name, colon, detail = source[0].partition(":")
    if colon and name in SOURCES:
        print(*SOURCES[name].add(target, detail, *source[1:]), sep="\n")
        return
    found = _read_source(env_id, source, header).servers
    if not found:
        raise FactoryError(
            f"{source[0]} starts no server. Give a command, a URL or an mcpServers file."
        )
    if unknown := sorted(set(comma_separated(servers)) - set(found)):
        raise FactoryError(f"There is no server {unknown[0]}. The servers: {', '.join(found)}.")
    if system_prompt.startswith("@"):
        system_prompt = read_text(Path(system_prompt[1:])).strip()
    request = Request(
        servers={name: found[name] for name in comma_separated(servers) or found},
        folder=folder,
        reset=_words(reset),
        only=comma_separated(tools),
        read_only=comma_separated(read_only),
        allow_writes=comma_separated(allow_writes),
        keep_running=keep_running,
        system_prompt=system_prompt,
    )
    added = add_environment(target, request)
    print(f"Made {shown(target)}.")
    lists = {
        "Reads": added.reads,
        "Writes": added.writes,
        "Left out, for want of --folder, --reset or --allow-writes": added.withheld,
        "Not stored; put these in .env": added.variables,
    }
    for title, names in lists.items():
        if names:
            print(f"  {title}: {', '.join(names)}")
    print(
        f"Next: write tasks in {shown(target / 'tasks.yaml')}, and run `reflex-factory env check "
        f"{env_id}`."
    )


def tools(source: SourceWords, header: Headers = None, as_json: JsonFlag = False) -> None:
    """List the tools of a live server or a file, with names and schemas that providers accept."""
    from reflex_factory.cli.surroundings import surroundings
    from reflex_factory.envs.safe_tools import safe_tools

    surroundings()
    found = _read_source("server", source, header)
    if found.servers:
        from reflex_factory.envs.mcp.live import list_once

        found.groups.append(list_once(found.servers))
    groups = [safe_tools(group) for group in found.groups]
    for problem in found.problems:
        print(f"Skipped {problem}", file=sys.stderr)
    if as_json:
        print_json(
            [
                {
                    "server": each.listed.server,
                    "name": each.listed.name,
                    "alias": each.spec.name,
                    "description": each.spec.description,
                    "read_only": each.listed.read_only,
                    "input_schema": each.spec.parameters,
                    "notes": each.notes,
                }
                for group in groups
                for each in group
            ]
        )
        return
    for group in groups:
        for server, offered in groupby(group, lambda each: each.listed.server):
            print(server)
            for each in offered:
                arguments = ", ".join(each.spec.parameters["properties"])
                marks = "  read-only" * each.listed.read_only
                marks += f"  (for {each.listed.name!r})" * (each.spec.name != each.listed.name)
                print(f"  {each.spec.name}({arguments}){marks}")
                for note in each.notes:
                    print(f"    note: {note}")
    print(f"{sum(map(len, groups))} tools" + f" of {len(groups)} servers" * (len(groups) > 1))


def serve(
    env: Annotated[str, typer.Argument(help="An environment's id or folder.")],
    faults: Rate = 0.0,
    kinds: Kinds = "transient",
    strike: StrikeFlag = None,
    seed: Seed = 0,
    guard: RulesFile = None,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="Serve streamable HTTP on loopback, at /mcp."),
    ] = None,
) -> None:
    """Offer an environment as an MCP server, on standard input unless --port is given."""
    import asyncio

    from reflex_factory.cli.surroundings import surroundings
    from reflex_factory.envs.folders import find_folder, load_definition
    from reflex_factory.guard.rules_file import read_rules
    from reflex_factory.proxy.served import served_variant
    from reflex_factory.proxy.serving import mcp_server, serve_http, serve_stdio
    from reflex_factory.schemas.registry import FAULT_KINDS

    with stray_output_to_stderr():
        definition = load_definition(find_folder(surroundings()[1], env))
    drawn = chosen_from(kinds, FAULT_KINDS, "kind")
    variant = served_variant(definition.spec, faults, drawn, strike, seed)
    server = mcp_server(definition, variant, read_rules(guard) if guard else None)
    if port:
        print(f"Serving {definition.id} at http://127.0.0.1:{port}/mcp", flush=True)
        serve_http(server, port)
    else:
        asyncio.run(serve_stdio(server))
