"""Finds a workspace and names its parts."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from reflex_factory.envs.folders import load_definition, selected_folders
from reflex_factory.envs.source import Source
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.models.cache import ReplyStore
from reflex_factory.models.hub import ModelHub
from reflex_factory.schemas.contracts import Contract, History, ToolChange
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.records import FORMAT_VERSION, Skill
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.atomic import read_json
from reflex_factory.store.hashing import digest, digest_files
from reflex_factory.store.shards import read_shard
from reflex_factory.store.tables import LOGGED_SKILLS, SKILLS, TASKS, VARIANTS, R, Table, dropped_by
from reflex_factory.store.user_files import DATA_FILES, data_files, read_yaml, shown
from reflex_factory.store.versions import check_document
from reflex_factory.verdicts.readers.opening import open_reader
from reflex_factory.verdicts.readers.protocol import Reader
from reflex_factory.workspace.drift.contracts import files_hash
from reflex_factory.workspace.plugins import load_plugins

MADE_FROM = "made_from.json"
KEPT_OPEN = 16
ShardReader = Callable[[Table[Any], str], list[Any]]


def find_root() -> Path | None:
    here = Path.cwd()
    return next(filter(_is_workspace, (here, *here.parents)), None)


def _is_workspace(folder: Path) -> bool:
    """Other DVC projects have a params.yaml too."""
    is_dvc = (folder / "params.yaml").is_file() and (folder / ".dvc").is_dir()
    pipeline = folder / "dvc.yaml"
    return is_dvc and pipeline.is_file() and b"reflex-factory" in pipeline.read_bytes()


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.plugins = load_plugins(root / "plugins")
        self.settings = read_yaml(root / "params.yaml", Settings)
        self.data = root / "data"
        self.metrics = root / "metrics"
        self.evaluation = self.metrics / "evaluation.json"
        self.report = self.data / "report" / "index.html"
        # All that DVC must not version: replies, staging, locks and Prefect's database.
        self.scratch = root / ".reflex"
        self.replies = self.scratch / "replies.sqlite"
        self.spent = self.scratch / "spent.json"
        self.contracts = self.data / "probe" / "contracts"
        self.history_path = self.data / "probe" / "changes.json"
        self._definitions: dict[str, Source] = {}
        self._all_in_use = False
        # A stage lends its own models and reply cache.
        self.reading_with: Callable[[], tuple[ModelHub | None, ReplyStore]] = lambda: (
            None,
            ReplyStore(self.replies),
        )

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
        if not {*folders, *settings.build} - set(settings.untrained):
            raise FactoryError(
                "There is no environment to train on. Add a folder under environments/, or change "
                "builtins, only, held_out or gate under `environments` in params.yaml."
            )
        return folders

    @cached_property
    def reader(self) -> Reader:
        return open_reader(self.settings, *self.reading_with())

    def definition(self, env_id: str) -> Source:
        if env_id not in self._definitions:
            self._definitions[env_id] = load_definition(self.folders[env_id])
        return self._definitions[env_id]

    def close(self, env_id: str) -> None:
        """It is loaded anew when it is next needed."""
        if definition := self._definitions.pop(env_id, None):
            definition.close()

    def release(self, env_id: str) -> None:
        """A few stay open, since servers are slow to start. Hundreds would fill the memory."""
        if len(self._definitions) > KEPT_OPEN and not self._all_in_use:
            self.close(env_id)

    def contract(self, env_id: str) -> Contract | None:
        """As the last probe found it."""
        path = self.contracts / f"{env_id}.json"
        with suppress(OSError, ValueError):
            check_document(shown(path), document := json.loads(path.read_bytes()))
            return Contract.model_validate(document)
        return None

    def history(self) -> History:
        path = self.history_path
        return History.model_validate(read_json(path)) if path.is_file() else History()

    def made_from(self, stage: str) -> dict[str, Any] | None:
        """What the stage's published output was made from."""
        path = self.data / stage / MADE_FROM
        return dict(read_json(path)) if path.is_file() else None

    def made_with(self, stamp: dict[str, Any]) -> dict[str, Any]:
        """Kept with a stage's output, so that `status` can say why it is stale."""
        parts = {name: digest(value)[:12] for name, value in stamp.items()}
        revisions = len(self.history().revisions)
        return {
            "format_version": FORMAT_VERSION,
            "revisions": revisions,
            "stamp": parts,
            "release": version("reflex-factory"),
            "reader": stamp.get("reader"),
        }

    def changed_inputs(self, stage: str, stamp: dict[str, Any]) -> list[str] | None:
        """The parts of a stamp that differ from those of the output. None if there is none."""
        then, now = self.made_from(stage), self.made_with(stamp)["stamp"]
        return [name for name in now if then["stamp"].get(name) != now[name]] if then else None

    def contract_hash(self, env_id: str) -> str:
        """The files are hashed anew, for a stage that is run by hand with no probe before it."""
        reserved = self.settings.environments.untrained.get(env_id)
        return digest(self.contract(env_id), files_hash(self.folders[env_id]), reserved)

    def file_hashes(
        self, names: list[str], setting: str, endings: tuple[str, ...] = DATA_FILES
    ) -> list[str]:
        files = data_files(self.root, names, setting, endings)
        return [digest_files(each.parent, [each]) for each in files]

    def changed_since(self, stage: str) -> dict[str, list[ToolChange]]:
        """Nothing, if the stage has not run."""
        made = self.made_from(stage)
        changed = self.history().since(made["revisions"]) if made else {}
        return {env_id: changes for env_id, changes in changed.items() if env_id in self.folders}

    def read(self, table: Table[R], env_id: str) -> list[R]:
        return read_shard(table.shard(self.data / table.stage, env_id), table.record_type)

    def has(self, table: Table[Any], env_id: str) -> bool:
        return table.shard(self.data / table.stage, env_id).is_file()

    def records(self, table: Table[R]) -> Iterator[R]:
        """Every environment's, with one shard in memory at a time."""
        return (record for env_id in self.folders for record in self.read(table, env_id))

    def cases(self, env_id: str, read: ShardReader | None = None) -> CaseSet:
        read = read or self.read
        return CaseSet(
            self.definition(env_id),
            read(TASKS, env_id),
            read(VARIANTS, env_id),
            self.settings.environments.max_calls,
            self.reader,
        )

    def case_sets(self) -> dict[str, CaseSet]:
        self._all_in_use = True
        return {env_id: self.cases(env_id) for env_id in self.folders}

    def unvalidated_skills(self) -> list[Skill]:
        """Those from logs that no environment could replay."""
        mined = [env_id for env_id in self.folders if self.has(SKILLS, env_id)]
        outcomes = [
            each
            for env_id in mined
            for each in (*self.read(SKILLS, env_id), *self.read(dropped_by("mine"), env_id))
        ]
        replayed = {each.id.removeprefix(f"{each.env_id}/") for each in outcomes}
        return [each for each in self.read(LOGGED_SKILLS, LOGS) if each.id not in replayed]

    def checkpoint(self, stage: str) -> Path:
        return self.data / stage / "checkpoint"

    @property
    def trained_stages(self) -> list[str]:
        return ["resft", "orpo"] if self.settings.orpo.steps else ["resft"]

    def weights(self, policy: str) -> str:
        """Of base, or of a training stage."""
        if policy == "base":
            return self.settings.resft.model
        if not self.checkpoint(policy).is_dir():
            raise FactoryError(
                f"There is no {policy} checkpoint. Run `reflex-factory run {policy}`."
            )
        return str(self.checkpoint(policy))

    def outdated_checkpoint(self) -> tuple[str, list[str]]:
        """The last stage to have a checkpoint, and the environments that have changed since."""
        trained = [stage for stage in self.trained_stages if self.checkpoint(stage).is_dir()]
        return (trained[-1], list(self.changed_since(trained[-1]))) if trained else ("", [])

    def policies(self) -> dict[str, str]:
        return {name: self.weights(name) for name in ("base", *self.trained_stages)}

    def training_folder(self, stage: str) -> Path:
        """DVC deletes a checkpoint before its stage runs, so training resumes from here."""
        return self.scratch / "training" / stage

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
