"""Defines `env add`, `env refresh`, `env tools` and `env serve`, which deal with tool servers."""

import os
import sys
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from reflex_factory.cli.output import (
    JsonFlag,
    chosen_from,
    comma_separated,
    print_json,
    stray_output_to_stderr,
)
from reflex_factory.cli.proxy import Kinds, Port, Rate, ReadOnly, RulesFile, Seed, StrikeFlag
from reflex_factory.cli.sources import (
    NOT_COPIED,
    AllowWrites,
    Folder,
    Headers,
    OAuth,
    OnlyTools,
    Reset,
    ResetFunction,
    SourceWords,
    SystemPrompt,
    Uncontained,
    command_words,
    keep_data_private,
    print_added,
    prompt_text,
    read_source,
    servers_in,
)
from reflex_factory.schemas.errors import FactoryError


def add(
    env_id: Annotated[str, typer.Argument(help="The new environment's id.", metavar="ID")],
    source: SourceWords,
    header: Headers = None,
    oauth: OAuth = False,
    folder: Folder = None,
    reset: Reset = "",
    reset_function: ResetFunction = None,
    keep_running: Annotated[
        bool,
        typer.Option(
            "--keep-running", help="The server holds nothing in memory, so needs no restart."
        ),
    ] = False,
    servers: Annotated[
        str, typer.Option(help="Which of a file's servers, separated by commas.")
    ] = "",
    tools: OnlyTools = "",
    read_only: ReadOnly = "",
    allow_writes: AllowWrites = "",
    uncontained: Uncontained = False,
    system_prompt: SystemPrompt = "",
    explore: Annotated[
        bool,
        typer.Option("--explore", help="Then find its traits and tasks, as `env explore` does."),
    ] = False,
) -> None:
    """Make an environment from MCP servers, an OpenAPI document or a Python file, or from
    bfcl:CATEGORY, agentdojo:SUITE[:short] or envscaler:ENVIRONMENTS.json SCENARIOS.json."""
    from reflex_factory.cli.exploring import explore_folder, print_explored
    from reflex_factory.cli.surroundings import new_environments_folder, surroundings
    from reflex_factory.envs.folders import check_id, new_folder
    from reflex_factory.envs.mcp.adding import Request, add_environment
    from reflex_factory.schemas.registry import SOURCES
    from reflex_factory.store.text import shown

    settings = surroundings()[0]
    check_id(env_id)
    target = new_environments_folder() / env_id
    name, colon, detail = source[0].partition(":")
    if colon and name in SOURCES:
        if explore:
            raise FactoryError(f"{name} brings its own tasks. Leave out --explore.")
        print(*SOURCES[name].add(target, detail, *source[1:]), sep="\n")
        return
    request = Request(
        servers=servers_in(env_id, source, header, oauth, comma_separated(servers)),
        folder=folder,
        reset=command_words(reset),
        only=comma_separated(tools),
        read_only=comma_separated(read_only),
        allow_writes=comma_separated(allow_writes),
        keep_running=keep_running,
        system_prompt=prompt_text(system_prompt),
        may_skip=not servers,
        reset_function=reset_function,
        uncontained=uncontained,
    )
    with new_folder(target) as staged:
        added = add_environment(staged, request)
        found = explore_folder(staged, settings) if explore else None
    print(f"Made {shown(target)}.")
    print_added(added, traits=not found)
    keep_data_private(target, with_tasks=explore)
    if found:
        print_explored(env_id, found)
    else:
        print(
            f"Next: run `reflex-factory env explore {env_id}`, or write tasks in "
            f"{shown(target / 'tasks.yaml')}. Then run `reflex-factory env check {env_id}`."
        )


def refresh(
    env: Annotated[str, typer.Argument(help="An environment's id or folder.")],
    folder: Annotated[Path, typer.Argument(help="The server's folder, as it is now.")],
) -> None:
    """Store a new copy of the folder that an environment's episodes start from."""
    from reflex_factory.cli.surroundings import surroundings
    from reflex_factory.envs.folders import find_folder
    from reflex_factory.envs.mcp.adding import refresh_archive
    from reflex_factory.store.text import shown

    environment = find_folder(surroundings()[1], env)
    archive, secrets = refresh_archive(environment, folder)
    if secrets:
        print(f"{NOT_COPIED}: {', '.join(secrets)}")
    keep_data_private(environment, with_tasks=False)
    print(
        f"Wrote {shown(archive)}. `reflex-factory env check {env}` shows if its tasks still hold."
    )


def tools(
    source: SourceWords, header: Headers = None, oauth: OAuth = False, as_json: JsonFlag = False
) -> None:
    """List the tools of a live server or a file, with names and schemas that providers accept."""
    from reflex_factory.cli.surroundings import surroundings
    from reflex_factory.envs.safe_tools import safe_tools

    surroundings()
    found = read_source("server", source, header, oauth)
    if found.servers:
        from reflex_factory.envs.mcp.live import list_once
        from reflex_factory.envs.mcp.settings import McpSettings
        from reflex_factory.envs.mcp.vault import Vault

        # Keys that were typed in the clear become variables, whose values all output hides.
        vault = Vault()
        servers = {name: vault.server(name, server) for name, server in found.servers.items()}
        os.environ.update(vault.values)
        listed, problems = list_once(McpSettings.model_construct(servers=servers), Path.cwd())
        found.groups.append(listed)
        found.problems += [f"{name}: {why}" for name, why in problems.items()]
    groups = [safe_tools(group) for group in found.groups]
    for problem in found.problems:
        print(f"Skipped {problem}", file=sys.stderr)
    if as_json:
        print_json(
            [
                {
                    "server": tool.listed.server,
                    "name": tool.listed.name,
                    "alias": tool.spec.name,
                    "description": tool.spec.description,
                    "read_only": tool.listed.read_only,
                    "input_schema": tool.spec.parameters,
                    "notes": tool.notes,
                }
                for group in groups
                for tool in group
            ]
        )
        return
    for group in groups:
        for server, offered in groupby(group, lambda tool: tool.listed.server):
            print(server)
            for tool in offered:
                arguments = ", ".join(tool.spec.parameters["properties"])
                marks = "  read-only" if tool.listed.read_only else ""
                if tool.spec.name != tool.listed.name:
                    marks += f"  (for {tool.listed.name!r})"
                print(f"  {tool.spec.name}({arguments}){marks}")
                for note in tool.notes:
                    print(f"    note: {note}")
    total = f"{sum(map(len, groups))} tools"
    print(f"{total} of {len(groups)} servers" if len(groups) > 1 else total)


def serve(
    env: Annotated[str, typer.Argument(help="An environment's id or folder.")],
    faults: Rate = 0.0,
    kinds: Kinds = "transient",
    strike: StrikeFlag = None,
    seed: Seed = 0,
    guard: RulesFile = None,
    port: Port = None,
) -> None:
    """Offer an environment as an MCP server, on standard input unless --port is given."""
    import asyncio

    from reflex_factory.cli.surroundings import surroundings
    from reflex_factory.envs.folders import find_folder, load_definition
    from reflex_factory.episodes.serving import mcp_server, serve_http, serve_stdio
    from reflex_factory.faults.served import served_variant
    from reflex_factory.protect.checks.rules_file import read_rules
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
