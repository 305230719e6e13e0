"""Exports the promoted checkpoint as one GGUF file, by way of llama.cpp's own converter."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reflex_factory.export.deployable import write_model
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.text import shown
from reflex_factory.workspace.paths import Workspace

CONVERTER, GGUF = "convert_hf_to_gguf.py", "model.gguf"
LAST_LINES = 5


def find_converter(given: Path | None) -> Path:
    """Return llama.cpp's converter script: at or in the given path, or else on PATH."""
    cure = "Get llama.cpp's source, and name its folder with --converter."
    if not (named := given or shutil.which(CONVERTER)):
        raise FactoryError(f"{CONVERTER} is not on PATH. {cure}")
    found = Path(named, CONVERTER) if Path(named).is_dir() else Path(named)
    if not found.is_file():
        raise FactoryError(f"There is no {shown(found)}. {cure}")
    return found.resolve()


def convert(
    converter: Path, weights: Path, base: str, target: Path, precision: str = "f16"
) -> None:
    """Convert a folder of merged weights to the GGUF file `target`.

    The default precision keeps the small changes of a merged adapter, which 8 bits can round away.
    """
    from reflex_factory.models.embedded.merging import restore_config

    restore_config(base, weights)
    command: list[str | Path] = [
        sys.executable,
        converter,
        weights,
        "--outfile",
        target,
        "--outtype",
        precision,
    ]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode or not target.is_file():
        last_lines = "\n".join(done.stderr.splitlines()[-LAST_LINES:])
        raise FactoryError(
            f"{shown(converter)} failed:\n{last_lines}\n"
            "Install what it lacks, or get a llama.cpp that knows this model."
        )


def write_gguf(
    workspace: Workspace, folder: Path, converter: Path | None, *, force: bool = False
) -> dict[str, Any]:
    """Write the promoted checkpoint as a GGUF file, and return what its card says."""
    converter = find_converter(converter)
    with TemporaryDirectory(dir=folder.parent) as merged:
        summary = write_model(workspace, Path(merged), force=force)
        convert(converter, Path(merged), workspace.settings.resft.model, folder / GGUF)
    return summary
