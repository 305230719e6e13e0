"""The model to deploy: the checkpoint that does best on dev, as one folder of merged weights."""

import asyncio
import shutil
from pathlib import Path
from statistics import fmean
from typing import Any

from reflex_factory.evaluation.policies import embedded_policy, manifest_of, run_policies
from reflex_factory.evaluation.scores import scoreboard
from reflex_factory.evaluation.selection import MAIN, scoped_cases
from reflex_factory.models.cache import ReplyStore
from reflex_factory.models.hub import ModelHub
from reflex_factory.models.sources import weights_hash
from reflex_factory.report.score_table import ScoreTable, headline_tables
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.evaluations import TRAINED_ON
from reflex_factory.store.atomic import read_json
from reflex_factory.strategies.inputs import StrategyInputs
from reflex_factory.workspace.paths import Workspace


async def _dev_scores(workspace: Workspace) -> dict[str, Any]:
    # The choice rests on success alone, which needs no judge.
    roles = workspace.settings.models.model_copy(update={"judge": None})
    evaluate = workspace.settings.evaluate.model_copy(update={"conditions": list(MAIN)})
    settings = workspace.settings.model_copy(update={"models": roles, "evaluate": evaluate})
    scopes = scoped_cases(workspace.case_sets().values(), "dev", settings)
    policies = [embedded_policy(*each, evaluate) for each in workspace.policies().items()]
    scope, cases = next(iter(scopes.items()))
    async with ModelHub(ReplyStore(workspace.replies), settings.seed) as models:
        results = await run_policies(
            policies, cases, settings, models, StrategyInputs(workspace.case_sets)
        )
    return await scoreboard(results, manifest_of(policies, {scope: cases}, "dev", settings))


def overall(conditions: dict[str, Any]) -> float:
    """Clean and faulted success count alike, so that neither is bought with the other."""
    return fmean(counts["success_rate"] or 0 for counts in conditions.values())


def choose(policies: dict[str, Any]) -> tuple[str, list[str]]:
    """The best checkpoint, the earlier one in a tie, and a warning if the base is as good."""
    scores = {name: overall(conditions) for name, conditions in policies.items()}
    base = scores.pop("base")
    best = max(scores, key=lambda name: scores[name])
    warning = (
        f"The best checkpoint, {best}, is no better than the base model on dev: {scores[best]:.0%} "
        f"against {base:.0%}. Deploy the base model, or train on more rows."
    )
    return best, [warning] if scores[best] <= base else []


def _test_tables(workspace: Workspace, name: str) -> list[ScoreTable]:
    """The pipeline's scores, if they are on the test split and of these very weights."""
    evaluation = read_json(workspace.evaluation) if workspace.evaluation.is_file() else {}
    scored = evaluation.get("weights", {}).get(name)
    current = scored == weights_hash(workspace.policies()[name]) and evaluation["split"] == "test"
    return headline_tables(evaluation) if current else []


def write_model(workspace: Workspace, folder: Path) -> dict[str, Any]:
    from reflex_factory.models.embedded.merging import save_merged

    settings = workspace.settings
    if not settings.environments.splits.dev:
        raise FactoryError("The checkpoint is chosen on dev tasks. Raise environments.splits.dev.")
    dev = asyncio.run(_dev_scores(workspace))
    name, warnings = choose(dev["policies"])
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
        "tables": [*_test_tables(workspace, name), *headline_tables(dev)],
        "warnings": warnings,
    }
