"""The mine stage: the skill library, validated by replay."""

from collections.abc import Sequence
from typing import Any

from reflex_factory.progress import together
from reflex_factory.reflection.contrast import analyze_by_contrast
from reflex_factory.reflection.llm_analyzer import analyze_by_model
from reflex_factory.reflection.skills import is_actionable, unknown_names
from reflex_factory.reflection.validation import from_logs, one_per_trigger, validate_skill
from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.records import LibraryEntry, Stored
from reflex_factory.store.tables import (
    FALLBACKS,
    LOGGED_SKILLS,
    PAIRS,
    SKILLS,
    TASKS,
    TRAJECTORIES,
    VARIANTS,
    Table,
)
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.stage_run import StageRun

READS: list[Table[Any]] = [TASKS, VARIANTS, TRAJECTORIES, PAIRS, FALLBACKS, LOGGED_SKILLS]


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    evidence = run.evidence(env_id)
    if not evidence:
        return []
    definition, roles, settings = (
        run.workspace.definition(env_id),
        run.settings.models,
        run.settings.mine,
    )
    if settings.analyzer == "llm" and roles.analyzer:
        analyzer = run.models.get(roles.analyzer)
        analysis = await analyze_by_model(definition, evidence, analyzer, settings.pairs_per_prompt)
    else:
        analysis = analyze_by_contrast(definition, evidence)
    policy = run.models.get(roles.policy)
    candidates = analysis.skills + from_logs(definition, run.read(LOGGED_SKILLS, LOGS), evidence)
    validated = await together(
        validate_skill(definition, skill, evidence, policy, settings) for skill in candidates
    )
    entry = LibraryEntry(
        id=env_id,
        env_id=env_id,
        description=analysis.description,
        tools=definition.tools,
        bad_patterns=analysis.bad_patterns,
    )
    return [entry, *one_per_trigger(validated), *analysis.dropped]


async def facts(run: StageRun, env_id: str) -> Facts:
    tools = run.workspace.definition(env_id).tools
    pair_ids = {pair.id for pair in run.read(PAIRS, env_id)}
    return {
        "skills": [
            {
                "id": skill.id,
                "note": ", ".join(unknown_names(skill, tools)),
                "names_real_tools": not unknown_names(skill, tools),
                "actionable": is_actionable(skill),
                "has_provenance": bool(skill.pair_ids) and pair_ids.issuperset(skill.pair_ids),
                "replay_gain": skill.validation
                and skill.validation.passed_with - skill.validation.passed_without,
            }
            for skill in run.read(SKILLS, env_id)
        ]
    }
