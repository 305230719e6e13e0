"""Computes a stage's code version, which is a hash of all the source and data files that it uses.

Imports are followed by reading the source. DVC does not see imported code change, so it watches
this hash.
"""

import re
from functools import cache
from importlib import import_module
from pathlib import Path

from reflex_factory.store.hashing import digest, digest_files, files_under

PACKAGE = Path(__file__).parent.parent
# This matches an import, or a module's name in a string, as a worker or a registry has it.
MODULE = re.compile(r"\breflex_factory((?:\.\w+)+)(?: import (\([^)]*\)|.*))?")
QUOTED = re.compile(r"""["']([\w./-]+)["']""")


@cache
def _data_beside(folder: Path) -> dict[str, list[Path]]:
    """Return a folder's files and prompts, keyed by the name that code would quote for each.

    Scripts are included, since one may be started by its path. Subpackages are not.
    """
    entries = [*folder.glob("[!._]*"), *folder.glob("prompts/*")]
    data = [entry for entry in entries if not (entry / "__init__.py").exists()]
    return {entry.name.removesuffix(".jinja"): files_under(entry) for entry in data}


@cache
def _named_in(path: Path) -> set[Path]:
    """Return the files that a source file or a template imports, or names in a string."""
    if path.suffix not in (".py", ".jinja"):
        return set()
    text, found = path.read_text(encoding="utf-8"), set()
    for dotted, names in MODULE.findall(text):
        place = PACKAGE.joinpath(*dotted.split("."))
        inner = [place / f"{name}.py" for name in ["__init__", *re.findall(r"\w+", names)]]
        found |= {place.with_suffix(".py"), *(inner if names else place.glob("*.py"))}
    beside = _data_beside(path.parent) if path.is_relative_to(PACKAGE) else {}
    for name in QUOTED.findall(text):
        found.update(beside.get(name.removeprefix("prompts/").removesuffix(".jinja"), []))
    return {file for file in found if file.is_file()}


def files_used(*modules: str) -> set[Path]:
    """Return the files of these modules, and all that they use directly or indirectly.

    A module with no file, such as a notebook, adds nothing.
    """
    used: set[Path] = set()
    names = (getattr(import_module(module), "__file__", None) for module in modules)
    waiting = set(map(Path, filter(None, names)))
    while waiting:
        used |= waiting
        waiting = {named for path in waiting for named in _named_in(path)} - used
    return used


@cache
def _hash(path: Path) -> str:
    return digest_files(PACKAGE if path.is_relative_to(PACKAGE) else path.parent, [path])


def code_version(*modules: str) -> str:
    """Return a hash that changes whenever a file that these modules use changes."""
    return digest(sorted(map(_hash, files_used(*modules))))
