"""Finds environment folders."""

import re
from pathlib import Path

from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.settings import EnvironmentSettings
from reflex_factory.store.user_files import read_yaml, shown

BUILTINS = Path(__file__).parent.parent / "environments"


def all_folders(root: Path) -> dict[str, Path]:
    folders = {
        folder.name: folder
        for folder in sorted(root.glob("[!._]*"))
        if (folder / "env.yaml").exists() or (folder / "tools.py").exists()
    }
    for name, folder in folders.items():
        if not re.fullmatch(r"[\w-]+", name):
            raise FactoryError(f"{shown(folder)}: rename it with only letters, digits, _ and -.")
    return folders


def selected_folders(root: Path, settings: EnvironmentSettings) -> dict[str, Path]:
    folders = all_folders(root)
    # A deleted built-in may stay listed as held out; any other unknown name is a typo.
    known = {"only": set(folders), "held_out": {*folders, *all_folders(BUILTINS)}}
    for key, names in known.items():
        if unknown := sorted(set(getattr(settings, key)) - names):
            raise FactoryError(
                f"params.yaml: environments.{key} names {unknown[0]}, which is not under "
                f"{shown(root)}. Found there: {', '.join(folders) or 'nothing'}."
            )
    return {
        name: folder
        for name, folder in folders.items()
        if (not settings.only or name in settings.only)
        and (settings.builtins or not read_yaml(folder / "env.yaml", EnvSpec).builtin)
    }


def find_folder(root: Path, name_or_path: str) -> Path:
    folders = all_folders(root)
    if name_or_path in folders:
        return folders[name_or_path]
    if (Path(name_or_path) / "env.yaml").is_file():
        return Path(name_or_path).resolve()
    raise FactoryError(
        f"There is no environment {name_or_path}. Give a folder that has an env.yaml, "
        f"or one of: {', '.join(folders)}."
    )
