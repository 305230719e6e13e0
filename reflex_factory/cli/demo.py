"""Defines the `demo` command, which runs `init`, `run corpus` and `report` in one go."""

import os
from pathlib import Path
from typing import Annotated

import typer

from reflex_factory.cli.pipeline import run
from reflex_factory.cli.report import report


def demo(
    directory: Annotated[Path, typer.Argument(help="The folder to make.")] = Path("demo"),
) -> None:
    """Make a small workspace, and with a real model its first verified rows and a report."""
    from reflex_factory.workspace.create import create_workspace, profile_settings

    create_workspace(directory, profile_settings("quick"))
    print(
        f"Made {directory}. If this stops, `reflex-factory run corpus` there goes on.", flush=True
    )
    os.chdir(directory)
    run("corpus")
    report()
