"""The `holds` commands, with which a person settles writes whose outcome is unknown."""

import json
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reflex_factory.cli.output import JsonFlag, print_json
from reflex_factory.schemas.errors import FactoryError

if TYPE_CHECKING:
    from reflex_factory.protect.ledger.entry import Entry
    from reflex_factory.protect.ledger.store import Ledger

app = typer.Typer(help="List and release writes that recovery is holding.", no_args_is_help=True)
LedgerFlag = Annotated[
    str | None,
    typer.Option(
        help="A SQLite file or a postgresql:// URL. Default: $REFLEX_LEDGER, or your state folder."
    ),
]


def _holds(place: str | None) -> "list[tuple[Ledger, Entry]]":
    """Return each unsettled write with its ledger, from `place` or from the default ledgers."""
    from reflex_factory.protect.ledger.places import default_ledgers, open_ledger

    if place and "://" not in place and not Path(place).expanduser().is_file():
        raise FactoryError(f"There is no ledger at {place}. Give the file that the proxy uses.")
    ledgers = [open_ledger(place)] if place else default_ledgers()
    return [(ledger, entry) for ledger in ledgers for entry in ledger.unsettled()]


def _is_running(ledger: "Ledger", entry: "Entry") -> bool:
    """Return whether the process that sent this write is still waiting for its reply."""
    return entry.state == "sent" and ledger.is_alive(entry.owner)


@app.command("list")
def list_holds(ledger: LedgerFlag = None, as_json: JsonFlag = False) -> None:
    """List the writes that are running, or whose outcome is unknown."""
    rows = [
        {
            "id": entry.id,
            "tool": entry.tool,
            "state": "running" if _is_running(opened, entry) else "unknown",
            "sent": datetime.fromtimestamp(entry.arrived, UTC).isoformat(timespec="seconds"),
            "arguments": entry.arguments,
            "error": entry.error,
            "ledger": opened.name,
        }
        for opened, entry in _holds(ledger)
    ]
    if as_json:
        return print_json(rows)
    for row in rows:
        # As JSON, so that an agent's text cannot drive the terminal.
        tool, arguments, error = (json.dumps(row[key]) for key in ("tool", "arguments", "error"))
        print(f"{row['id']}  {row['state']}  {row['sent']}  {tool[1:-1]} {arguments}")
        print(f"    {error if row['error'] else 'no reply'}")
    if not rows:
        print("No write is held.")
    return None


@app.command()
def release(
    hold: Annotated[str, typer.Argument(help="Its id, from `holds list`.")],
    ran: Annotated[
        bool, typer.Option("--ran", help="It did run: tell a repeat so, and do not send it.")
    ] = False,
    ledger: LedgerFlag = None,
) -> None:
    """Say that a held write did not run, so that its next repeat is sent."""
    from reflex_factory.protect.bookkeeping import decide

    for opened, entry in _holds(ledger):
        if entry.id != hold:
            continue
        if _is_running(opened, entry):
            raise FactoryError(f"Write {hold} is still running. Wait for it, or stop its proxy.")
        if decide(opened, entry, time.time(), has_run=ran):
            print(f"Its next repeat is {'told that it ran' if ran else 'sent'}.")
            return
    raise FactoryError(f"There is no hold {hold}. `reflex-factory holds list` shows them.")
