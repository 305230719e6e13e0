"""The logs stage of a workspace that names none: empty tables, with no Prefect to start."""

from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.store.atomic import write_json
from reflex_factory.store.shards import write_shard
from reflex_factory.store.tables import LOG_TABLES
from reflex_factory.workspace.paths import Workspace


def publish_no_logs(workspace: Workspace) -> None:
    for table in LOG_TABLES:
        write_shard(table.shard(workspace.data / LOGS, LOGS), [], table.record_type, "")
    (workspace.data / LOGS / "gate.json").unlink(missing_ok=True)
    metrics = {"format_version": FORMAT_VERSION, "kept": {"trajectories": 0}, "dropped": {}}
    write_json(workspace.metrics / f"{LOGS}.json", metrics | {"expectations_met": 0})
