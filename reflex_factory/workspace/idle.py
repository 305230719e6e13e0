"""Stages that often have nothing to do, and then start no Prefect."""

import shutil

from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.store.atomic import write_json
from reflex_factory.store.shards import write_shard
from reflex_factory.store.tables import LOG_TABLES
from reflex_factory.workspace.paths import MADE_FROM, Workspace
from reflex_factory.workspace.probe import made_from


def publish_if_idle(workspace: Workspace, stage: str) -> bool:
    idle = {
        LOGS: not workspace.settings.logs.files,
        "recheck": not workspace.outdated_checkpoint()[1],
    }
    if not idle.get(stage):
        return False
    shutil.rmtree(folder := workspace.data / stage, ignore_errors=True)
    write_json(folder / MADE_FROM, made_from(workspace, stage))
    metrics: dict[str, object] = {"format_version": FORMAT_VERSION}
    if stage == LOGS:
        for table in LOG_TABLES:
            write_shard(table.shard(folder, LOGS), [], table.record_type, "")
        metrics |= {"kept": {"trajectories": 0}, "dropped": {}, "expectations_met": 0}
    write_json(workspace.metrics / f"{stage}.json", metrics)
    return True
