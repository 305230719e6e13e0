"""Writes that a reader sees whole or not at all."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.user_files import shown
from reflex_factory.store.versions import check_document


def write_bytes(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, shown(path)) from error
    partial.replace(path)


def write_json(path: Path, value: Any) -> None:
    text = json.dumps(value, indent=2, allow_nan=False, default=to_jsonable_python)
    write_bytes(path, f"{text}\n".encode())


def read_json(path: Path) -> Any:
    """Reads what an earlier stage wrote."""
    try:
        document = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError) as error:
        raise FactoryError(
            f"{shown(path)} is missing or damaged. Run `reflex-factory run` to make it."
        ) from error
    check_document(shown(path), document)
    return document


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """Links are safe here, because files are replaced and never edited."""
    try:
        os.link(source, target)
    except OSError:
        partial = Path(target).with_name(f".{Path(target).name}.partial")
        shutil.copy2(source, partial)
        partial.replace(target)


def replace_folder(target: Path, staged: Path) -> None:
    previous = staged.with_name(f"{staged.name}.previous")
    shutil.rmtree(previous, ignore_errors=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        shutil.move(target, previous)
    shutil.move(staged, target)
    shutil.rmtree(previous, ignore_errors=True)
