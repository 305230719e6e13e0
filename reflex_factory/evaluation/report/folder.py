"""Puts a new report in a folder, and touches only the files that an earlier report wrote."""

import re
from pathlib import Path

from reflex_factory.evaluation.report.site import ASSETS
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.store.atomic import file_names, read_json, write_json
from reflex_factory.store.hashing import digest_files
from reflex_factory.store.text import shown

# This lists each file that a report wrote, with the hashes that it may have.
MANIFEST = ".report-files.json"
SHELF_FILE = re.compile(r"data/(\w+-(?:index|keys|\d+))\.js")


def _hashes(folder: Path, names: list[str]) -> dict[str, str]:
    return {name: digest_files(folder, [folder / name]) for name in names}


def _predates_manifest(folder: Path, name: str, stages: list[str]) -> bool:
    """Return whether a file is one that a report wrote before reports listed their files."""
    if shelf := SHELF_FILE.fullmatch(name):
        return (folder / name).read_bytes().startswith(f'receive("{shelf[1]}",'.encode())
    pages = ["index.html", "browse.html", *(f"gate-{stage}.html" for stage in stages)]
    return name in pages or name in file_names(ASSETS)


def _own_files(folder: Path, stages: list[str]) -> dict[str, str]:
    """Return the hashes of the files that a report wrote and that no one has edited since."""
    names = [name for name in file_names(folder) if not (folder / name).is_symlink()]
    if not (folder / MANIFEST).is_file():
        return _hashes(folder, [name for name in names if _predates_manifest(folder, name, stages)])
    listed = read_json(folder / MANIFEST)["files"]
    found = _hashes(folder, [name for name in names if name in listed])
    return {name: content for name, content in found.items() if content in listed[name]}


def require_report_folder(folder: Path) -> None:
    """Raise unless the folder is new, is empty, or holds a report."""
    is_report = (folder / MANIFEST).is_file() or all(
        (folder / name).is_file() for name in ("browse.html", "data/runs-index.js")
    )
    if folder.exists() and not is_report and (folder.is_file() or any(folder.iterdir())):
        raise FactoryError(f"{shown(folder)} holds other files. Name a new folder with --output.")


def _list_files(folder: Path, *versions: dict[str, str]) -> None:
    """Write the manifest, which gives each file the hashes that it has in these versions."""
    files: dict[str, list[str]] = {}
    for hashes in versions:
        for name, content in hashes.items():
            files.setdefault(name, []).append(content)
    write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, "files": files})


def install_report(folder: Path, staged: Path, stages: list[str]) -> None:
    """Move the staged site into the folder, or raise if that would overwrite a user's file."""
    old, new = _own_files(folder, stages), _hashes(staged, file_names(staged))
    present = set(file_names(folder))
    if taken := [name for name in new if name in present and name not in old]:
        raise FactoryError(
            f"{shown(folder / taken[0])} is not as `report` wrote it, so nothing was written. "
            "Move or delete it, or name another folder with --output."
        )
    # Both versions are listed meanwhile, so that an interrupted report still knows its own files.
    _list_files(folder, old, new)
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staged / name).replace(folder / name)
    for name in old.keys() - new.keys():
        (folder / name).unlink()
    _list_files(folder, new)
