"""The report stage: a static site from the metrics, the shards and the gates' results."""

import shutil
from pathlib import Path

from reflex_factory.report.site import write_site
from reflex_factory.store.atomic import replace_folder
from reflex_factory.tasks.data_docs import data_docs
from reflex_factory.workspace.paths import Workspace


def write_report(
    target: Path, staged: Path, workspace: Workspace | None, included: list[Path]
) -> None:
    shutil.rmtree(staged, ignore_errors=True)
    try:
        write_site(staged, workspace, included, data_docs(workspace) if workspace else {})
        replace_folder(target, staged)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
