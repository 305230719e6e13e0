"""Settings, environments and keys for the commands that also work outside a workspace."""

import io
import os
from pathlib import Path

from dotenv.parser import parse_stream

from reflex_factory.envs.discovery import BUILTINS
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.user_files import read_text, shown
from reflex_factory.workspace.paths import Workspace, find_root


def load_keys(folder: Path) -> None:
    """Reads .env. A variable that is already set wins."""
    path = folder / ".env"
    if not path.is_file():
        return
    found = {}
    for binding in parse_stream(io.StringIO(read_text(path))):
        if binding.error:
            raise FactoryError(
                f"{shown(path)}:{binding.original.line}: not understood. Write NAME=value."
            )
        if binding.key and binding.value is not None:
            found[binding.key] = binding.value
    for name, value in found.items():
        os.environ.setdefault(name, value)


def surroundings() -> tuple[Settings, Path]:
    """The settings and the environments folder: the workspace's, or else the built-in ones."""
    root = find_root()
    load_keys(root or Path.cwd())
    return (Workspace(root).settings, root / "environments") if root else (Settings(), BUILTINS)


def new_environments_folder() -> Path:
    """Outside a workspace, a new environment is made right here."""
    root = find_root()
    return root / "environments" if root else Path.cwd()
