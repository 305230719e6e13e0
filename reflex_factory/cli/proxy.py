"""proxy, and the fault flags that it shares with env serve."""

from pathlib import Path
from typing import Annotated

import typer

from reflex_factory.cli.output import chosen_from, comma_separated
from reflex_factory.schemas.errors import FactoryError

Rate = Annotated[float, typer.Option(min=0, max=1, help="Chance of a fault on each call.")]
Kinds = Annotated[str, typer.Option(help="The kinds that --faults draws, separated by commas.")]
StrikeFlag = Annotated[
    str | None,
    typer.Option(help="TOOL:KIND, such as create_ticket:committed, for that tool's first call."),
]
Seed = Annotated[int, typer.Option(help="Another seed gives other faults.")]
RulesFile = Annotated[Path | None, typer.Option(help="Check results against this rules file.")]
ReadOnly = Annotated[str, typer.Option(help="Tools that change nothing and do not say so.")]


def proxy(
    command: Annotated[
        list[str], typer.Argument(help="After --, the server's command.", metavar="-- COMMAND...")
    ],
    faults: Rate = 0.0,
    kinds: Kinds = "transient",
    strike: StrikeFlag = None,
    seed: Seed = 0,
    guard: RulesFile = None,
    read_only: ReadOnly = "",
    transcript: Annotated[
        Path | None, typer.Option(help="Add every message, scrubbed, to this file.")
    ] = None,
) -> None:
    """Put faults, the guard or both in front of an MCP server. With neither, it changes nothing."""
    import asyncio

    from reflex_factory.envs.protocol import EnvSpec
    from reflex_factory.guard.rules_file import read_rules
    from reflex_factory.proxy.relay import Relay
    from reflex_factory.proxy.served import served_variant
    from reflex_factory.proxy.transcript import Transcript
    from reflex_factory.schemas.registry import FAULT_KINDS

    drawn = chosen_from(kinds, FAULT_KINDS, "kind")
    variant = served_variant(EnvSpec(description=""), faults, drawn, strike, seed)
    for kind in (variant.kind, *variant.further):
        if kind in FAULT_KINDS and FAULT_KINDS[kind].damages_data:
            raise FactoryError(
                f"A {kind} write would damage a real server's data. Use `env serve` for that kind."
            )
    rules = read_rules(guard) if guard else None
    reads = [name for name, tool in (rules.tools if rules else {}).items() if tool.read_only]
    relay = Relay(
        variant if faults or strike else None,
        rules,
        reads + comma_separated(read_only),
        Transcript(transcript) if transcript else None,
    )
    raise typer.Exit(asyncio.run(relay.run(command)))
