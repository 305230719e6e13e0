"""Narrows a workspace to some environments."""

from reflex_factory.envs.folders import all_folders
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.atomic import write_bytes
from reflex_factory.store.user_files import as_yaml, editable_yaml, in_one_line
from reflex_factory.workspace.paths import Workspace


def narrowed(workspace: Workspace, env_ids: list[str]) -> Workspace:
    """Set environments.only in params.yaml, and return the workspace with that setting.

    The choice is saved so that DVC, `export` and the next run agree with this run.
    """
    chosen = workspace.settings.environments
    known = [*all_folders(workspace.root / "environments"), *chosen.build]
    if unknown := [env_id for env_id in env_ids if env_id not in known]:
        raise FactoryError(f"There is no environment {unknown[0]}. There are: {', '.join(known)}.")
    if set(env_ids) <= set(chosen.untrained):
        raise FactoryError(
            "That leaves nothing to train on. Name an environment that is not in "
            "environments.held_out or environments.gate."
        )
    document = editable_yaml(path := workspace.root / "params.yaml")
    section = document["environments"] = document.get("environments") or {}
    section["only"] = in_one_line(list(dict.fromkeys(env_ids)))
    write_bytes(path, as_yaml(document, list_offset=2).encode())
    return Workspace(workspace.root)
