"""proxy, and the fault flags that it shares with env serve."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reflex_factory.cli.output import chosen_from, comma_separated
from reflex_factory.cli.sources import Headers, header_fields
from reflex_factory.schemas.errors import FactoryError

if TYPE_CHECKING:
    from reflex_factory.protect.proxy.relay import Front, Link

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


def _link(server: list[str], headers: list[str] | None) -> "Link":
    from reflex_factory.envs.mcp.settings import expanded
    from reflex_factory.protect.proxy.process_link import ProcessLink
    from reflex_factory.workspace.keys import load_keys

    if len(server) == 1 and server[0].startswith(("http://", "https://")):
        from reflex_factory.protect.proxy.http_link import HttpLink

        load_keys(Path.cwd())
        sent = {name: expanded(value) for name, value in header_fields(headers).items()}
        return HttpLink(expanded(server[0]), sent)
    if headers:
        raise FactoryError("--header goes with a server's URL.")
    return ProcessLink(server)


def _front(port: int | None, link: "Link") -> "Front":
    from reflex_factory.protect.proxy.stdio_front import StdioFront

    if not port:
        return StdioFront()
    from reflex_factory.protect.proxy.http_front import HttpFront
    from reflex_factory.protect.proxy.http_link import HttpLink

    return HttpFront(port, link if isinstance(link, HttpLink) else None)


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
    import logging

    from reflex_factory.cli.logs import log_files
    from reflex_factory.cli.surroundings import surroundings
    from reflex_factory.envs.folders import find_folder
    from reflex_factory.envs.protocol import EnvSpec
    from reflex_factory.guard.rules_file import read_rules
    from reflex_factory.protect.holds import log
    from reflex_factory.protect.proxy.interception import Interception
    from reflex_factory.protect.proxy.knowledge import Knowledge
    from reflex_factory.protect.proxy.protected import ProtectedUpstream
    from reflex_factory.protect.proxy.relay import Relay
    from reflex_factory.protect.proxy.transcript import Transcript
    from reflex_factory.protect.proxy.upstream import Upstream
    from reflex_factory.proxy.served import served_variant
    from reflex_factory.schemas.registry import FAULT_KINDS

    if recover and (faults or strike):
        raise FactoryError(
            "--recover never injects. Put it in front of `proxy --faults` or `env serve`."
        )
    if (skills or timeout) and not recover:
        raise FactoryError("--skills and --timeout go with --recover. Add that.")
    drawn = chosen_from(kinds, FAULT_KINDS, "kind")
    variant = served_variant(EnvSpec(description=""), faults, drawn, strike, seed)
    for kind in (variant.kind, *variant.further):
        if kind in FAULT_KINDS and FAULT_KINDS[kind].damages_data:
            raise FactoryError(
                f"A {kind} write would damage a real server's data. Use `env serve` for that kind."
            )
    log.addHandler(to_stderr := logging.StreamHandler())
    to_stderr.setFormatter(logging.Formatter("%(asctime)s recover: %(message)s"))
    rules = read_rules(guard) if guard else None
    reads = [name for name, tool in (rules.tools if rules else {}).items() if tool.read_only]
    folder = find_folder(surroundings()[1], env) if env else None
    knowledge = Knowledge.load(log_files(skills or []), folder, reads + comma_separated(read_only))
    link, injected = _link(command, header), variant if faults or strike else None
    upstream = (ProtectedUpstream if recover else Upstream)(link.send, knowledge, timeout)
    relay = Relay(
        _front(port, link),
        link,
        Interception(upstream, injected, rules) if injected or rules or recover else None,
        Transcript(transcript) if transcript else None,
    )
    raise typer.Exit(asyncio.run(relay.run()))
