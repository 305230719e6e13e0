"""What is stale and why, found without running a stage."""

import json
import subprocess
import sys
from typing import Any

from reflex_factory.models.hub import ModelHub
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.tables import STAGE_TABLES
from reflex_factory.store.user_files import read_yaml
from reflex_factory.tasks import shards
from reflex_factory.tasks.forecast import Forecast, totals
from reflex_factory.tasks.stage_run import StageRun
from reflex_factory.workspace.paths import Workspace
from reflex_factory.workspace.probe import STAGE_CODE, changed_inputs, probe

NAMED = 4
IN_WORDS = {
    "code": "reflex-factory's code",
    "libraries": "a library",
    "files": "a log file",
    "aids": "strategies",
}


def _changed_inputs(workspace: Workspace, stage: str) -> list[str]:
    if (changed := changed_inputs(workspace, stage)) is None:
        return ["it has not run"]
    names = [IN_WORDS.get(name, name) for name in changed]
    return [f"changed: {', '.join(names)}"] if names else []


def _stale_shards(run: StageRun) -> set[str]:
    try:
        wanted = shards.fingerprints(run)
    except FactoryError:
        # An earlier stage has no shard yet for some environment.
        first = STAGE_TABLES[run.stage][0]
        return {env_id for env_id in run.workspace.folders if not run.workspace.has(first, env_id)}
    return {env_id for env_id, each in wanted.items() if not shards.is_published(run, env_id, each)}


def _dvc_stale(workspace: Workspace) -> tuple[set[str], dict[str, list[str]]]:
    """The stages whose own files differ from dvc.lock, and the stages that each reads."""
    done = subprocess.run(
        [sys.executable, "-m", "dvc", "status", "--json"],
        cwd=workspace.root,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise FactoryError(f"`dvc status` failed: {done.stderr.strip()}")
    stages = read_yaml(workspace.root / "dvc.yaml", dict[str, Any])["stages"]
    reads = {
        name: [path.split("/")[1] for path in each.get("deps", []) if path.startswith("data/")]
        for name, each in stages.items()
    }
    return set(json.loads(done.stdout)), reads


def _named(env_ids: set[str]) -> str:
    return ", ".join(sorted(env_ids)[:NAMED]) + f" and {len(env_ids) - NAMED} more" * (
        len(env_ids) > NAMED
    )


async def workspace_status(workspace: Workspace) -> dict[str, Any]:
    """It probes first, as a run would."""
    await probe(workspace)
    unlocked, reads = _dvc_stale(workspace)
    forecast = Forecast(workspace)
    stages: dict[str, Any] = {}
    stale: set[str] = set()
    for stage in STAGE_CODE:
        why = _changed_inputs(workspace, stage)
        own = bool(why)
        run = StageRun(workspace, stage, ModelHub())
        if stage in STAGE_TABLES:
            found = set(workspace.folders) if own else _stale_shards(run)
            if stage == "faults" and _changed_inputs(workspace, "logs"):
                found = set(workspace.folders)
            if not own and (new := found - stale):
                changed = set(workspace.changed_since(stage)) & new
                why += [f"tools changed: {_named(changed)}"] * bool(changed)
                why += [f"new, edited or incomplete: {_named(new - changed)}"] * bool(new - changed)
            stale |= found
        earlier = [name for name in reads.get(stage, []) if stages.get(name, {}).get("stale")]
        if not why and (earlier or stage in unlocked):
            why = [f"follows {earlier[-1]}" if earlier else "its files differ from dvc.lock"]
        spending = await forecast.of(run, stale, own=own) if why else []
        stages[stage] = {"stale": bool(why), "why": why, **totals(spending)}
        if stage in STAGE_TABLES:
            stages[stage]["environments"] = sorted(stale)
    dollars = [each["dollars"] for each in stages.values()]
    return {
        "changes": {
            env_id: [*map(str, found)]
            for env_id, found in workspace.changed_since("corpus").items()
        },
        "stages": stages,
        "calls": sum(each["calls"] for each in stages.values()),
        "tokens": sum(each["tokens"] for each in stages.values()),
        "dollars": None if None in dollars else round(sum(dollars), 4),
    }
