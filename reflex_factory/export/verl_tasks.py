"""Exports the RL tasks as verl's Parquet rows, with the environments that they run in."""

import shutil
from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.models.wire import wire_messages
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.store.tables import TASKS, VARIANTS
from reflex_factory.workspace.paths import Workspace

AGENT = "reflex_factory"
LOOP_CONFIG = f"- name: {AGENT}\n  _target_: reflex_factory.export.verl_loop.ReflexAgentLoop\n"


def _row(index: int, case: Case) -> dict[str, Any]:
    """Return a case as a row of verl's data set. Our agent loop reads its `extra_info`."""
    return {
        "data_source": f"{AGENT}/{case.task.env_id}",
        "agent_name": AGENT,
        "prompt": wire_messages(case.opening()),
        "ability": "tool_use",
        "reward_model": {"style": "rule", "ground_truth": ""},
        "extra_info": {
            "index": index,
            "format_version": FORMAT_VERSION,
            "task": case.task.model_dump_json(),
            "variant": case.variant.model_dump_json(),
            "max_calls": case.max_calls,
        },
    }


def write_verl_tasks(workspace: Workspace, folder: Path) -> dict[str, Any]:
    """Write the rl and dev tasks, their environments and verl's config, and return the counts."""
    # Tuning on the gate's environments would spoil them for the gate.
    untrained = workspace.settings.environments.untrained
    # Nothing is graded here, so the workspace's reader need not be at hand.
    case_sets = [
        CaseSet(
            workspace.definition(env_id),
            workspace.read(TASKS, env_id),
            workspace.read(VARIANTS, env_id),
            workspace.settings.environments.max_calls,
        )
        for env_id in workspace.folders
        if env_id not in untrained
    ]
    train = [case for case_set in case_sets for case in case_set.split("rl")]
    dev = [case for case_set in case_sets for case in case_set.split("dev")]
    if not train:
        raise FactoryError(
            "No task is in the rl split. Add tasks, or raise environments.splits.rl."
        )
    for name, cases in {"train": train, "dev": dev}.items():
        if cases:
            rows = [_row(index, case) for index, case in enumerate(cases)]
            pq.write_table(pa.Table.from_pylist(rows), folder / f"{name}.parquet")
    for env_id in {case.task.env_id for case in train + dev}:
        shutil.copytree(
            workspace.folders[env_id],
            folder / "environments" / env_id,
            ignore=shutil.ignore_patterns(".*", "__pycache__"),
        )
    (folder / "agent_loop.yaml").write_text(LOOP_CONFIG)
    return {
        "records": len(train),
        "lines": len(train),
        "kinds": Counter(case.variant.kind for case in train),
        "environments": Counter(case.task.env_id for case in train),
        "models": Counter(),
    }
