"""Defines the `proxy` command, and the fault flags that it shares with `env serve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reflex_factory.cli.holds import LedgerFlag
from reflex_factory.cli.output import chosen_from, comma_separated
from reflex_factory.cli.sources import Headers, header_fields
from reflex_factory.schemas.errors import FactoryError

if TYPE_CHECKING:
    from reflex_factory.protect.proxy.exchange import Handler
    from reflex_factory.schemas.records import Variant
    from reflex_factory.schemas.traits import ToolTraits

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
    from reflex_factory.store.dotenv_keys import load_keys
    from reflex_factory.store.variables import expanded

    load_keys(Path.cwd())
    sent = {name: expanded(value) for name, value in header_fields(headers).items()}
    return [expanded(command[0])], sent


def _variant(faults: float, kinds: str, strike: str | None, seed: int) -> "Variant":
    """Return the faults to inject, after refusing those that would harm real data."""
    from reflex_factory.envs.protocol import EnvSpec
    from reflex_factory.faults.served import served_variant
    from reflex_factory.schemas.registry import FAULT_KINDS

    drawn = chosen_from(kinds, FAULT_KINDS, "kind")
    variant = served_variant(EnvSpec(description=""), faults, drawn, strike, seed)
    for kind in (variant.kind, *variant.further):
        if kind in FAULT_KINDS and FAULT_KINDS[kind].damages_data:
            raise FactoryError(
                f"A {kind} write would damage a real server's data. Use `env serve` for that kind."
            )
    return variant


def _declared_traits(env: str | None, reads: list[str]) -> "dict[str, ToolTraits]":
    """Return what the user declared of each tool, in an environment's files and as read-only."""
    from reflex_factory.schemas.traits import ToolTraits

    declared = dict.fromkeys(reads, ToolTraits(read_only=True))
    if not env:
        return declared
    from reflex_factory.cli.surroundings import environments_folder
    from reflex_factory.envs.folders import find_folder
    from reflex_factory.envs.migrations import read_spec

    return read_spec(find_folder(environments_folder(), env)).tools | declared


def proxy(
    command: Annotated[
        list[str],
        typer.Argument(help="After --, the server's command or its URL.", metavar="-- COMMAND..."),
    ],
    recover: Annotated[
        bool, typer.Option("--recover", help="Let each write run once, and retry reads.")
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Log what --recover would do, and change nothing.")
    ] = False,
    ledger: LedgerFlag = None,
    settle: Annotated[
        list[str] | None,
        typer.Option(help="SECONDS or TOOL=SECONDS in which a write may still land. Default: 120."),
    ] = None,
    read_back: Annotated[
        list[str] | None, typer.Option(help="TOOL=READ: the read that shows that tool's writes.")
    ] = None,
    identify: Annotated[
        list[str] | None,
        typer.Option(help="TOOL=A,B: the arguments that tell one write from another."),
    ] = None,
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
    status_port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="Serve /health and /metrics on loopback."),
    ] = None,
    header: Headers = None,
) -> None:
    """Put recovery, faults or the guard in front of an MCP server, and change nothing else."""
    import asyncio

    from reflex_factory.protect.proxy.run import SILENCE_SECONDS, run_proxy

    recovers, injects = recover or watch, bool(faults or strike)
    if recovers and injects:
        raise FactoryError(
            "--recover never injects. Put it in front of `proxy --faults` or `env serve`."
        )
    if not recovers and (skills or timeout or ledger or settle or read_back or identify):
        raise FactoryError(
            "--skills, --timeout, --ledger, --settle, --read-back and --identify go with "
            "--recover. Add that."
        )
    server, headers = _server(command, header)
    variant = _variant(faults, kinds, strike, seed) if injects or kinds != "transient" else None
    rules, reads = None, comma_separated(read_only)
    if guard:
        from reflex_factory.protect.checks.rules_file import read_rules

        rules = read_rules(guard)
        reads += [name for name, tool in rules.tools.items() if tool.read_only]
    declared, recovery = _declared_traits(env, reads), None
    if recovers:
        from reflex_factory.cli.logs import log_files
        from reflex_factory.cli.recovery_flags import RecoveryFlags

        recovery = RecoveryFlags(
            ledger=ledger,
            settle=settle or [],
            read_back=read_back or [],
            identify=identify or [],
            skills=log_files(skills) if skills else [],
            timeout=timeout,
            watch=watch,
        ).handler(server, declared)
    handler: Handler | None = recovery
    if injects or rules:
        from reflex_factory.protect.proxy.interception import Interception

        handler = Interception(variant if injects else None, rules, declared, recovery)
    running = run_proxy(
        server,
        headers=headers,
        port=port,
        handler=handler,
        transcript=transcript,
        status_port=status_port,
        metrics=recovery.metrics if recovery else None,
        health=recovery.health if recovery else None,
        silence_seconds=max(SILENCE_SECONDS, timeout or 0),
    )
    raise typer.Exit(asyncio.run(running))
