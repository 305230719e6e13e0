"""Loads the Python files in a workspace's plugins/, which register parts of their own."""

from functools import cache
from pathlib import Path

from reflex_factory.envs.functions import import_file


@cache
def load_plugins(folder: Path) -> list[type]:
    """Import the Python files in a folder, and return the registered classes that they define."""
    modules = [import_file(path) for path in sorted(folder.glob("[!._]*.py"))]
    return [
        member
        for module in modules
        for member in vars(module).values()
        if hasattr(member, "registry") and member.__module__ == module.__name__
    ]
