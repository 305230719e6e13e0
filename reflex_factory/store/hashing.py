"""Makes hashes and seeded choices that are the same on every machine and in every process."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

T = TypeVar("T")


def digest(*parts: Any) -> str:
    """Return a hash of the parts' JSON form, as 32 hexadecimal digits."""
    text = json.dumps(parts, sort_keys=True, default=to_jsonable_python)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def unit(*parts: Any) -> float:
    """Return a pseudo-random number in [0, 1) that depends only on `parts`."""
    return int(digest(*parts)[:13], 16) / (1 << 52)


def pick(options: Sequence[T], *parts: Any) -> T:
    """Return a pseudo-random option that depends only on `parts`."""
    return options[int(unit(*parts) * len(options))]


def digest_files(root: Path, files: Iterable[Path]) -> str:
    """Return one hash of the files' contents and of their paths relative to `root`."""
    hashes = {}
    for path in files:
        name = path.relative_to(root).as_posix()
        with path.open("rb") as file:
            hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(hashes)


def files_under(path: Path) -> list[Path]:
    """Return the file at `path`, or a folder's files without hidden ones and Python's caches."""
    if path.is_file():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file()
        and not any(part.startswith((".", "__pycache__")) for part in file.relative_to(path).parts)
    )
