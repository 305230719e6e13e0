"""A stage's code version: a hash of the modules that it imports and the files that they name."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path

from reflex_factory.store.hashing import digest, digest_files, files_under

PACKAGE = Path(__file__).parent.parent
# An import, or a module's name in a string, as for a worker or a registry.
MODULE = re.compile(r"\breflex_factory((?:\.\w+)+)(?: import (\([^)]*\)|.*))?")
QUOTED = re.compile(r"""["']([\w./-]+)["']""")


@cache
def _data_beside(folder: Path) -> dict[str, list[Path]]:
    """By the name that code knows each by. A script that is started by its path counts too."""
    entries = [*folder.glob("[!._]*"), *folder.glob("prompts/*")]
    data = [each for each in entries if not (each / "__init__.py").exists()]
    return {each.name.removesuffix(".jinja"): files_under(each) for each in data}


@cache
def _named_in(path: Path) -> set[Path]:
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
    return {each for each in found if each.is_file()}


def files_used(*modules: str) -> set[Path]:
    """A part that was written in a notebook has no file."""
    used: set[Path] = set()
    names = (getattr(import_module(each), "__file__", None) for each in modules)
    waiting = set(map(Path, filter(None, names)))
    while waiting:
        used |= waiting
        waiting = {each for path in waiting for each in _named_in(path)} - used
    return used


@cache
def _hash(path: Path) -> str:
    return digest_files(PACKAGE if path.is_relative_to(PACKAGE) else path.parent, [path])


def code_version(*modules: str) -> str:
    return digest(sorted(map(_hash, files_used(*modules))))
