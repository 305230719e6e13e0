"""Loads the Python files in a workspace's plugins/, which register parts of their own."""

from functools import cache
from pathlib import Path

from reflex_factory.envs.functions import import_file


@cache
def load_plugins(folder: Path) -> list[type]:
    """The parts that they define."""
    modules = [import_file(path) for path in sorted(folder.glob("[!._]*.py"))]
    return [
        each
        for module in modules
        for each in vars(module).values()
        if hasattr(each, "registry") and each.__module__ == module.__name__
    ]
