"""Fetches BFCL's classes and data from the bfcl-eval package, without installing it or its pins."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from filelock import FileLock

from reflex_factory.schemas.errors import FactoryError

RELEASE = "bfcl-eval==2026.3.23"
WHEEL_SHA256 = "3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a"
CATEGORIES = [f"multi_turn_{name}" for name in ("base", "long_context", "miss_func", "miss_param")]


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "reflex-factory"


def _download(folder: Path) -> Path:
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    done = subprocess.run(
        [*command, "--dest", folder, RELEASE], capture_output=True, text=True, check=False
    )
    wheel = next(folder.glob("*.whl"), None)
    if wheel is None:
        cause = (done.stderr.strip().splitlines() or ["no wheel came"])[-1]
        raise FactoryError(
            f"pip could not fetch {RELEASE}: {cause}. It is needed once, from your package index."
        )
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != WHEEL_SHA256:
        raise FactoryError(
            f"Your package index has another file than PyPI's for {RELEASE}. Use PyPI."
        )
    return wheel


def package() -> Path:
    """The folder that holds bfcl_eval/."""
    folder = cache_folder() / RELEASE.replace("==", "-")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            print(f"Fetching {RELEASE} (2 MB, Apache 2.0)", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                with zipfile.ZipFile(_download(Path(scratch))) as wheel:
                    wheel.extractall(Path(scratch) / "files")
                (Path(scratch) / "files").replace(folder)
    return folder


def data(root: Path, name: str) -> list[dict[str, Any]]:
    lines = (root / "bfcl_eval" / "data" / name).read_text(encoding="utf-8").split("\n")
    return [json.loads(line) for line in lines if line.strip()]
