"""What several commands print."""

import json
import sys
from contextlib import AbstractContextManager, redirect_stdout
from typing import Annotated, Any

import typer

JsonFlag = Annotated[
    bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")
]


def stray_output_to_stderr() -> AbstractContextManager[Any]:
    """A print() in a user's tool must not end up inside the JSON."""
    return redirect_stdout(sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(header: list[str], rows: list[list[str]]) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table

    table = Table(box=SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in header:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 160
    console.print(table)


def print_scores(evaluation: dict[str, Any]) -> None:
    from reflex_factory.report.score_table import score_tables

    for table in score_tables(evaluation):
        print(f"\n{table.title}")
        print_table(table.header, table.rows)
    print("\nBrackets are 95% intervals over tasks. No skill was in context.")
