"""Finds a Python that a harness can run on."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from reflex_factory.evaluation.outside.catalog import Harness
from reflex_factory.schemas.errors import FactoryError

PROBE = "import ensurepip, sys; print('%d.%d' % sys.version_info[:2], sys.executable)"


def _candidates(version: str) -> Iterator[str | Path]:
    """Yield the interpreters that may have this version: ours, one on PATH, and pyenv's."""
    yield sys.executable
    if on_path := shutil.which(f"python{version}"):
        yield on_path
    # pyenv's shim on PATH refuses a version that is installed but not selected.
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from sorted(pyenv.glob(f"versions/{version}.*/bin/python"))


def find_python(harness: Harness) -> Path:
    """Return an interpreter that the harness supports, or raise with how to install one."""
    for version in harness.pythons:
        for candidate in _candidates(version):
            done = subprocess.run(
                [candidate, "-I", "-c", PROBE], capture_output=True, text=True, check=False
            )
            found, _, path = done.stdout.strip().partition(" ")
            if found == version:
                return Path(path).resolve()
    first = harness.pythons[0]
    raise FactoryError(
        f"{harness.name} needs Python {' or '.join(harness.pythons)} with its venv module, and "
        f"there is none on PATH or in pyenv. Run `uv python install {first}` or `pyenv install "
        f"{first}`, or put any python{first} on PATH."
    )
