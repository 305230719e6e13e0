"""Adds commands to the command line so that they check for their extra before they start."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from reflex_factory.runtime.extras import Extra, require_extra


def add_command(
    app: typer.Typer, command: Callable[..., None], extra: Extra, name: str | None = None
) -> None:
    """Add a command that refuses to start without `extra`. Its --help needs no extra."""
    name = name or command.__name__
    typed = " ".join(filter(None, ["reflex-factory", app.info.name, name]))

    @wraps(command)
    def checked(**arguments: Any) -> None:
        require_extra(extra, f"`{typed}`")
        command(**arguments)

    app.command(name)(checked)
