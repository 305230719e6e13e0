"""proxy, and the fault flags that it shares with env serve."""

from pathlib import Path
from typing import Annotated

import typer

from reflex_factory.cli.output import chosen_from, comma_separated
from reflex_factory.cli.sources import Headers, header_fields
from reflex_factory.schemas.errors import FactoryError

Port = Annotated[
    int | None, typer.Option(min=1, max=65535, help="Serve streamable HTTP on loopback, at /mcp.")
]
Rate = Annotated[float, typer.Option(min=0, max=1, help="Chance of a fault on each call.")]
Kinds = Annotated[str, typer.Option(help="The kinds that --faults draws, separated by commas.")]
StrikeFlag = Annotated[
    str | None,
    typer.Option(help="TOOL:KIND, such as create_ticket:committed, for that tool's first call."),
]
Seed = Annotated[int, typer.Option(help="Another seed gives other faults.")]
RulesFile = Annotated[Path | None, typer.Option(help="Check results against this rules file.")]
ReadOnly = Annotated[str, typer.Option(help="Tools that change nothing and do not say so.")]


def _server(command: list[str], headers: list[str] | None) -> tuple[list[str], dict[str, str]]:
    """Return the server's command or URL, and the headers for it, with variables filled in."""
    from reflex_factory.protect.proxy.run import is_url

    if not is_url(command):
        if headers:
            raise FactoryError("--header goes with a server's URL.")
        return command, {}
    from reflex_factory.envs.mcp.settings import expanded
    from reflex_factory.workspace.keys import load_keys

    load_keys(Path.cwd())
    sent = {name: expanded(value) for name, value in header_fields(headers).items()}
    return [expanded(command[0])], sent


def proxy(
    command: Annotated[
        list[str],
        typer.Argument(help="After --, the server's command or its URL.", metavar="-- COMMAND..."),
    ],
    recover: Annotated[
        bool,
        typer.Option("--recover", help="Hold back repeated writes, retry reads, stop dead tools."),
    ] = False,
    skills: Annotated[
        list[str] | None, typer.Option(help="With --recover: add the steps in this skills.jsonl.")
    ] = None,
    env: Annotated[
        str | None,
        typer.Option(help="Take the tools' traits from this environment's id or folder."),
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(min=0.01, help="With --recover: seconds to wait for a reply.")
    ] = None,
    faults: Rate = 0.0,
    kinds: Kinds = "transient",
    strike: StrikeFlag = None,
    seed: Seed = 0,
    guard: RulesFile = None,
    read_only: ReadOnly = "",
    transcript: Annotated[
        Path | None, typer.Option(help="Add every message, scrubbed, to this file.")
    ] = None,
    port: Port = None,
    header: Headers = None,
) -> None:
    """Put recovery, faults or the guard in front of an MCP server, and change nothing else."""
    import asyncio

    from reflex_factory.protect.proxy.run import run_proxy

    if recover and (faults or strike):
        raise FactoryError(
            "--recover never injects. Put it in front of `proxy --faults` or `env serve`."
        )
    if (skills or timeout) and not recover:
        raise FactoryError("--skills and --timeout go with --recover. Add that.")
    if recover:
        raise FactoryError("--recover is being rebuilt.")
    handler = None
    if faults or strike or guard or kinds != "transient":
        from reflex_factory.cli.surroundings import surroundings
        from reflex_factory.envs.folders import find_folder
        from reflex_factory.envs.migrations import read_spec
        from reflex_factory.envs.protocol import EnvSpec
        from reflex_factory.guard.rules_file import read_rules
        from reflex_factory.protect.proxy.interception import Interception
        from reflex_factory.proxy.served import served_variant
        from reflex_factory.schemas.registry import FAULT_KINDS
        from reflex_factory.schemas.traits import ToolTraits

        drawn = chosen_from(kinds, FAULT_KINDS, "kind")
        variant = served_variant(EnvSpec(description=""), faults, drawn, strike, seed)
        for kind in (variant.kind, *variant.further):
            if kind in FAULT_KINDS and FAULT_KINDS[kind].damages_data:
                raise FactoryError(
                    f"A {kind} write would damage a real server's data. "
                    "Use `env serve` for that kind."
                )
        rules = read_rules(guard) if guard else None
        reads = [name for name, tool in (rules.tools if rules else {}).items() if tool.read_only]
        declared = read_spec(find_folder(surroundings()[1], env)).tools if env else {}
        declared |= dict.fromkeys(reads + comma_separated(read_only), ToolTraits(read_only=True))
        if faults or strike or rules:
            handler = Interception(variant if faults or strike else None, rules, declared)
    server, headers = _server(command, header)
    running = run_proxy(server, headers=headers, port=port, handler=handler, transcript=transcript)
    raise typer.Exit(asyncio.run(running))
