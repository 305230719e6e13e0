"""Holds the flags that several commands take, and the ways in which they print results."""

import json
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, redirect_stdout
from typing import Annotated, Any, Literal, TypeVar

import typer

from reflex_factory.schemas.errors import FactoryError

T = TypeVar("T", bound=str)
JsonFlag = Annotated[
    bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")
]
ReaderFlag = Annotated[
    Literal["auto", "encoder", "ngrams", "judge"] | None,
    typer.Option(help="What reads last messages. Default: verifier.reader."),
]


def comma_separated(text: str) -> list[str]:
    """Return the distinct names in a text such as `a, b`, in order."""
    return list(dict.fromkeys(name.strip() for name in text.split(",") if name.strip()))


def chosen_from(text: str, choices: Iterable[T], what: str) -> list[T]:
    """Return the choices that a comma-separated text names, in the order of `choices`.

    An unknown name is an error, in which `what` is the word for one choice.
    """
    names = comma_separated(text) or [text]
    if unknown := [name for name in names if name not in list(choices)]:
        raise FactoryError(f"There is no {what} {unknown[0]!r}. Choose from: {', '.join(choices)}.")
    return [choice for choice in choices if choice in names]


def stray_output_to_stderr() -> AbstractContextManager[Any]:
    """Return a context that sends print() to standard error.

    A print() in a user's tool must not end up inside the JSON on standard output.
    """
    return redirect_stdout(sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table

    table = Table(box=SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in header:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 160
    console.print(table)


def print_scores(evaluation: dict[str, Any], *, details: bool = False) -> None:
    """Print an evaluation's headline tables, after its detailed ones if `details` is set."""
    from reflex_factory.evaluation.report.score_table import detail_tables, headline_tables

    for table in (detail_tables(evaluation) if details else []) + headline_tables(evaluation):
        print(f"\n{table.title}")
        print_table(table.header, table.rows)
        for note in table.notes:
            print(note)
