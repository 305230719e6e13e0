"""Names the tables that the stages write. A shard is data/STAGE/TABLE/ENVIRONMENT.parquet."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.logged import LOGS, LoggedIncident, LoggedPair, Wording
from reflex_factory.schemas.records import (
    Dropped,
    LibraryEntry,
    Pair,
    Retired,
    Row,
    Skill,
    Stored,
    Task,
    Trajectory,
    Variant,
)

R = TypeVar("R", bound=Stored)


@dataclass(frozen=True)
class Table(Generic[R]):
    """A kind of record that a stage writes, with one shard for each environment."""

    stage: str
    name: str
    record_type: type[R]

    def shard(self, stage_folder: Path, env_id: str) -> Path:
        """Return the path of an environment's shard. All environments share the shard of logs."""
        if "/" in env_id or "\\" in env_id:
            raise FactoryError(f"{env_id} cannot be an environment's id, since it names a path.")
        return stage_folder / self.name / f"{LOGS if self.stage == LOGS else env_id}.parquet"


def dropped_by(stage: str) -> Table[Dropped]:
    """Return the table of the records that a stage's filters dropped, with their reasons."""
    return Table(stage, "dropped", Dropped)


def retired_by(stage: str) -> Table[Retired]:
    """Return the table of a stage's earlier records that no longer hold, with their reasons."""
    return Table(stage, "retired", Retired)


WORDINGS = Table(LOGS, "wordings", Wording)
SPANS = Table(LOGS, "spans", LoggedIncident)
LOGGED_PAIRS = Table(LOGS, "pairs", LoggedPair)
LOGGED_SKILLS = Table(LOGS, "skills", Skill)
LOGGED_LIBRARY = Table(LOGS, "library", LibraryEntry)
TASKS = Table("environments", "tasks", Task)
VARIANTS = Table("faults", "variants", Variant)
TRAJECTORIES = Table("sample", "trajectories", Trajectory)
PAIRS = Table("pair", "pairs", Pair)
FALLBACKS = Table("pair", "trajectories", Trajectory)
SKILLS = Table("mine", "skills", Skill)
LIBRARY = Table("mine", "library", LibraryEntry)
ROWS = Table("synthesize", "rows", Row)
CORPUS = Table("corpus", "rows", Row)
EVALUATED = Table("evaluate", "trajectories", Trajectory)
