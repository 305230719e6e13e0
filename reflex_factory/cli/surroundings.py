"""Finds settings, environments and keys for the commands that also work outside a workspace."""

from pathlib import Path

from reflex_factory.envs.folders import BUILTINS
from reflex_factory.schemas.setting_types import ReaderChoice
from reflex_factory.schemas.settings import Settings, VerifierSettings
from reflex_factory.store.dotenv_keys import load_keys
from reflex_factory.workspace.root import find_root


def environments_folder() -> Path:
    """Load .env and any plugins, and return the workspace's environments, or else the built-in.

    `proxy --env` calls this, so it must not import what the base install lacks.
    """
    root = find_root()
    load_keys(root or Path.cwd())
    if root and (root / "plugins").is_dir():
        from reflex_factory.workspace.plugins import load_plugins

        load_plugins(root / "plugins")
    return root / "environments" if root else BUILTINS


def surroundings(reader: ReaderChoice | None = None) -> tuple[Settings, Path]:
    """Load the keys in .env, and return the settings and the folder of environments.

    Inside a workspace these are its own. Elsewhere they are the defaults and the built-in
    environments. `reader` overrides the setting verifier.reader.
    """
    from reflex_factory.workspace.paths import Workspace

    root, environments = find_root(), environments_folder()
    settings = Workspace(root).settings if root else Settings()
    if reader:
        settings = settings.model_copy(update={"verifier": VerifierSettings(reader=reader)})
    return settings, environments


def new_environments_folder() -> Path:
    """Return where to make a new environment: in the workspace, or else in the current folder."""
    root = find_root()
    return root / "environments" if root else Path.cwd()
