"""Defines the `report` command, which writes the results as a static site."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from reflex_factory.cli.output import JsonFlag, print_json
from reflex_factory.runtime.extras import require_extra
from reflex_factory.schemas.errors import FactoryError


def report(
    include: Annotated[
        list[Path] | None,
        typer.Option(help="A folder that `evaluate --save` made; may be repeated."),
    ] = None,
    output: Annotated[Path | None, typer.Option(help="The site's folder. Default: report.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a static site of what the workspace holds so far, and of saved evaluations."""
    from reflex_factory.evaluation.report.folder import install_report, require_report_folder
    from reflex_factory.tasks.pipeline import stages
    from reflex_factory.tasks.report import Report
    from reflex_factory.workspace.paths import Workspace
    from reflex_factory.workspace.root import find_root

    root = find_root()
    if root:
        require_extra("factory", "A report on a workspace")
    workspace = Workspace(root) if root else None
    site = Report([*stages().values()][:-1])
    failed = site.failed_gates(workspace) if workspace else {}
    if not include and not failed and not (workspace and any(workspace.metrics.glob("*.json"))):
        raise FactoryError(
            "There is nothing to report. Run `reflex-factory run` in a workspace, or give "
            "--include FOLDER."
        )
    target = (output or (root or Path()) / "report").resolve()
    require_report_folder(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
        staged = Path(scratch) / "site"
        site.write(staged, workspace, include or [], failed)
        install_report(target, staged, [*stages()])
    if as_json:
        print_json({"path": str(target / "index.html")})
    else:
        print(f"Open {(target / 'index.html').as_uri()}")
