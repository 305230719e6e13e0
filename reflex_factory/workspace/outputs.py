"""Keeps a run from deleting files that it did not write. DVC and a stage replace whole folders."""

import json
import sys
from contextlib import suppress
from pathlib import Path

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.atomic import WRITTEN, file_names, link_or_copy, require_own_files
from reflex_factory.store.text import shown
from reflex_factory.workspace.paths import MADE_FROM, Workspace


def _set_aside(output: Path, kept: Path) -> bool:
    """Link every file of the output under `kept`, and return whether any was not there yet."""
    names = [name for name in file_names(output) if not (kept / name).exists()]
    for name in names:
        (kept / name).parent.mkdir(parents=True, exist_ok=True)
        link_or_copy(output / name, kept / name)
    return bool(names)


def _require_own_metrics(path: Path) -> None:
    """Raise if a metrics file holds JSON that another program wrote."""
    # A missing or damaged file is simply written again.
    with suppress(OSError, ValueError, TypeError):
        if "format_version" not in json.loads(path.read_bytes()):
            raise FactoryError(
                f"{shown(path)} was not written by reflex-factory, and a run would replace it. "
                "Move it elsewhere."
            )


def protect_users_files(workspace: Workspace, metrics_by_stage: dict[str, str | None]) -> None:
    """Raise if running these stages would delete or overwrite a file that they did not write.

    An earlier release kept no list of its files, so a copy of such an output is set aside.
    """
    earlier, copied = workspace.scratch / "earlier", False
    for stage, metrics_file in metrics_by_stage.items():
        output = workspace.data / stage
        if (output / MADE_FROM).is_file() and not (output / WRITTEN).is_file():
            copied |= _set_aside(output, earlier / stage)
        else:
            require_own_files(output)
        if metrics_file:
            _require_own_metrics(workspace.root / metrics_file)
    if copied:
        print(
            "This run replaces the output of an earlier release. In case that holds files of "
            f"yours, a copy is in {shown(earlier)}, which you may delete.",
            file=sys.stderr,
        )
