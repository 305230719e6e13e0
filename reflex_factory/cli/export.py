"""export."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from reflex_factory.cli.output import JsonFlag, print_json


def export(
    target: Annotated[
        Literal["trl", "sharegpt", "openai", "skills"],
        typer.Option("--format", help="A trainer's format, or the skill library."),
    ],
    output: Annotated[
        Path | None, typer.Option(help="A new or empty folder. Default: exports/FORMAT.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write the corpus or the skill library, with a data card."""
    from reflex_factory.formats.export import export_workspace
    from reflex_factory.store.user_files import shown
    from reflex_factory.workspace.paths import Workspace

    workspace = Workspace.here()
    folder = (output or workspace.root / "exports" / target).resolve()
    counts = export_workspace(workspace, target, folder)
    if as_json:
        print_json({"format": target, "path": str(folder), **counts})
    else:
        noun = "skills" if target == "skills" else "rows"
        print(
            f"Wrote {counts['records']} {noun} as {counts['lines']} lines. "
            f"{shown(folder / 'README.md')} says how to use them."
        )
        if target == "sharegpt":
            print("Train with mask_history: true, or wrong turns will be trained on.")
