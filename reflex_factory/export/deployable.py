"""The model to deploy: the promoted checkpoint, as one folder of merged weights."""

import asyncio
import shutil
from pathlib import Path
from typing import Any

from reflex_factory.evaluation.promotion import (
    DEV_SCORES,
    dev_scores,
    gate_cases,
    gate_warnings,
    overall,
    promotion,
)
from reflex_factory.models.cache import ReplyStore
from reflex_factory.models.hub import ModelHub
from reflex_factory.models.sources import weights_hash
from reflex_factory.report.score_table import headline_tables
from reflex_factory.report.verdict import duplicate_warnings
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.evaluations import TRAINED_ON
from reflex_factory.store.atomic import read_json
from reflex_factory.workspace.paths import Workspace


async def _dev_scores(workspace: Workspace) -> dict[str, Any]:
    """Those of the evaluate stage, if they are of these very weights."""
    weights, path = workspace.policies(), workspace.data / "evaluate" / DEV_SCORES
    stored: dict[str, Any] = read_json(path) if path.is_file() else {}
    if stored.get("weights") == {name: weights_hash(each) for name, each in weights.items()}:
        return stored
    if not (cases := gate_cases(workspace.case_sets().values(), workspace.settings)):
        raise FactoryError("The checkpoint is chosen on dev tasks. Raise environments.splits.dev.")
    async with ModelHub(ReplyStore(workspace.replies), workspace.settings.seed) as models:
        return await dev_scores(weights, cases, workspace.settings, models)


def _test_scores(workspace: Workspace, name: str) -> dict[str, Any] | None:
    """The pipeline's scores, if they are on the test split and of these very weights."""
    evaluation = read_json(workspace.evaluation) if workspace.evaluation.is_file() else {}
    scored = evaluation.get("weights", {}).get(name)
    current = scored == weights_hash(workspace.policies()[name]) and evaluation["split"] == "test"
    return evaluation if current else None


def write_model(workspace: Workspace, folder: Path) -> dict[str, Any]:
    from reflex_factory.models.embedded.merging import save_merged

    settings = workspace.settings
    dev = asyncio.run(_dev_scores(workspace))
    promoted = promotion(dev, settings.evaluate.gate_tolerance)
    name, warnings = promoted["checkpoint"], gate_warnings(promoted)
    if test := _test_scores(workspace, name):
        warnings += duplicate_warnings(test, "base", name)
    call_format = save_merged(workspace.policies()[name], settings.evaluate.extra_body, folder)
    if (provenance := workspace.checkpoint(name) / TRAINED_ON).is_file():
        shutil.copy(provenance, folder)
    if call_format == "prompted":
        warnings.append(
            "This model's chat template ignores tools, so a server will not show them to it. It "
            "was trained with the tools in its system prompt: run it as local/FOLDER."
        )
    return {
        "checkpoint": name,
        "base_model": settings.resft.model,
        "algorithm": settings.orpo.algorithm if name == "orpo" else None,
        "dev": {policy: round(overall(each), 4) for policy, each in dev["policies"].items()},
        "call_format": call_format,
        "template_options": settings.evaluate.extra_body.get("chat_template_kwargs"),
        "tables": [table for each in (test, dev) if each for table in headline_tables(each)],
        "warnings": warnings,
    }
