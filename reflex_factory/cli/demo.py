"""demo."""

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
    from reflex_factory.schemas.settings import Settings
    from reflex_factory.workspace.create import create_workspace, profile_settings

    settings = profile_settings("quick").model_dump()
    # Speed counts for more here than rows that another run would repeat.
    for role in (*settings["models"]["pool"], settings["models"]["policy"]):
        role["bfloat16"] = True
    create_workspace(directory, Settings.model_validate(settings))
    print(
        f"Made {directory}. If this stops, `reflex-factory run corpus` there goes on.", flush=True
    )
    os.chdir(directory)
    run("corpus")
    report()
