"""Fetches BFCL's classes and data from the bfcl-eval package, without installing it or its pins."""

import json
from pathlib import Path
from typing import Any

from reflex_factory.envs.imported.wheels import cache_folder as cache_folder
from reflex_factory.envs.imported.wheels import unpacked

RELEASE = "bfcl-eval==2026.3.23"
WHEEL_SHA256 = "3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a"
CATEGORIES = [f"multi_turn_{name}" for name in ("base", "long_context", "miss_func", "miss_param")]


def package() -> Path:
    """Return the folder that holds bfcl_eval/, and fetch it the first time."""
    return unpacked({RELEASE: WHEEL_SHA256}, "2 MB, Apache 2.0")


def data(root: Path, name: str) -> list[dict[str, Any]]:
    """Return the records of one of BFCL's JSON Lines files."""
    lines = (root / "bfcl_eval" / "data" / name).read_text(encoding="utf-8").split("\n")
    return [json.loads(line) for line in lines if line.strip()]
