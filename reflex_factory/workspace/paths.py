"""Finds a workspace and names its parts."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from reflex_factory.envs.discovery import selected_folders
from reflex_factory.envs.native import NativeDefinition
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.user_files import read_yaml


def find_root() -> Path | None:
    here = Path.cwd()
    return next(
        (
            folder
            for folder in (here, *here.parents)
            if (folder / "params.yaml").is_file()
            and (folder / ".dvc").is_dir()
            and _is_ours(folder)
        ),
        None,
    )


def _is_ours(folder: Path) -> bool:
    """Other DVC projects have a params.yaml too."""
    pipeline = folder / "dvc.yaml"
    return pipeline.is_file() and b"reflex-factory" in pipeline.read_bytes()


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.settings = read_yaml(root / "params.yaml", Settings)
        self.data = root / "data"
        self.metrics = root / "metrics"
        self.checkpoint = self.data / "resft" / "checkpoint"
        self.evaluation = self.metrics / "evaluation.json"
        self.report = self.data / "report" / "index.html"
        # All that DVC must not version: replies, staging, locks and Prefect's database.
        self.scratch = root / ".reflex"
        self._definitions: dict[str, NativeDefinition] = {}

    @classmethod
    def here(cls) -> "Workspace":
        root = find_root()
        if root is None:
            raise FactoryError(
                "This folder is not a workspace. Make one with `reflex-factory init DIR`."
            )
        return cls(root)

    @cached_property
    def folders(self) -> dict[str, Path]:
        settings = self.settings.environments
        folders = selected_folders(self.root / "environments", settings)
        if not set(folders) - set(settings.held_out):
            raise FactoryError(
                "There is no environment to train on. Add a folder under environments/, or change "
                "environments.builtins, environments.only or environments.held_out in params.yaml."
            )
        return folders

    def definition(self, env_id: str) -> NativeDefinition:
        if env_id not in self._definitions:
            self._definitions[env_id] = NativeDefinition(self.folders[env_id])
        return self._definitions[env_id]

    def staging(self, stage: str) -> Path:
        return self.scratch / "staging" / stage

    def retry_marker(self, stage: str) -> Path:
        """A new value here makes DVC run the stage again, to redo what an outage cut short."""
        return self.scratch / "retry" / stage

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A stage can outlive a killed DVC, so DVC's own lock is not enough."""
        self.scratch.mkdir(exist_ok=True)
        try:
            held = FileLock(self.scratch / "stage.lock").acquire(timeout=0)
        except Timeout:
            raise FactoryError(
                "Another stage is running in this workspace. Wait for it, or stop it."
            ) from None
        with held:
            yield
