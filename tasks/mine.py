"""The mine stage: the skill library, validated by replay."""

from collections.abc import Sequence
from typing import Any

from reflex_factory.envs.mentions import states
from reflex_factory.envs.migrations import read_migrations
from reflex_factory.envs.protocol import EnvDefinition
from reflex_factory.progress import together
from reflex_factory.reflection.contrast import analyze_by_contrast
from reflex_factory.reflection.evidence import Evidence
from reflex_factory.reflection.habits import bad_advice
from reflex_factory.reflection.llm_analyzer import analyze_by_model
from reflex_factory.reflection.remining import Remining
from reflex_factory.reflection.skills import Analysis, is_actionable, unknown_names
from reflex_factory.reflection.validation import from_logs, one_per_trigger, validate_skill
from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.records import CAUSES, LibraryEntry, Stored
from reflex_factory.store.hashing import digest
from reflex_factory.store.tables import (
    FALLBACKS,
    LIBRARY,
    LOGGED_SKILLS,
    PAIRS,
    SKILLS,
    TASKS,
    TRAJECTORIES,
    VARIANTS,
    Table,
    dropped_by,
)
from reflex_factory.tasks.gate import Facts
from reflex_factory.tasks.stage_run import StageRun

READS: list[Table[Any]] = [TASKS, VARIANTS, TRAJECTORIES, PAIRS, FALLBACKS, LOGGED_SKILLS]


async def _analysis(
    run: StageRun, definition: EnvDefinition, evidence: list[Evidence], remining: Remining
) -> Analysis:
    analyzer, settings = run.settings.models.analyzer, run.settings.mine
    if settings.analyzer != "llm" or analyzer is None:
        return analyze_by_contrast(definition, evidence)
    analysis = await analyze_by_model(
        definition, remining.evidence, run.models.get(analyzer), settings.pairs_per_prompt
    )
    # The model has read only the pairs that changed, so what it found in the others stays.
    gone = read_migrations(definition.folder)
    for entry in run.earlier(LIBRARY, definition.id) if remining.kept else []:
        holding = [
            text
            for text in entry.bad_patterns
            if not any(states(text, name) for name in (*gone.tools, *gone.removed))
        ]
        analysis.bad_patterns = list(dict.fromkeys(holding + analysis.bad_patterns))
        analysis.description = entry.description
    return analysis


async def build(run: StageRun, env_id: str) -> Sequence[Stored]:
    evidence, definition = run.evidence(env_id), run.workspace.definition(env_id)
    logged = from_logs(definition, run.read(LOGGED_SKILLS, LOGS), evidence)
    remining = Remining(
        definition,
        evidence,
        [*run.earlier(SKILLS, env_id), *run.earlier(dropped_by("mine"), env_id)],
        digest(run.stamp, [(each.id, each.steps) for each in logged]),
        "; ".join(map(str, run.workspace.changed_since("mine").get(env_id, []))),
    )
    if not evidence:
        return remining.retired([])
    analysis = await _analysis(run, definition, evidence, remining)
    settled = {each.trigger for each in evidence} - {each.trigger for each in remining.evidence}
    candidates = [each for each in analysis.skills + logged if each.trigger not in settled]
    policy = run.models.get(run.settings.models.policy)
    validated = await together(
        validate_skill(definition, skill, evidence, policy, run.settings.mine)
        for skill in candidates
    )
    # What an analyzer's outage left out must be mined on the next run.
    complete = not any(each.reason in CAUSES for each in analysis.dropped)
    fresh = [
        remining.continued(remining.dated(outcome, skill.trigger) if complete else outcome)
        for outcome, skill in zip(one_per_trigger(validated), candidates, strict=True)
    ]
    outcomes = sorted([*remining.kept, *fresh], key=lambda each: each.id)
    entry = LibraryEntry(
        id=env_id,
        env_id=env_id,
        description=analysis.description,
        tools=definition.tools,
        bad_patterns=analysis.bad_patterns,
    )
    return [entry, *outcomes, *analysis.dropped, *remining.retired(outcomes)]


async def facts(run: StageRun, env_id: str) -> Facts:
    tools = run.workspace.definition(env_id).tools
    pair_ids = {pair.id for pair in run.read(PAIRS, env_id)}
    return {
        "skills": [
            {
                "id": skill.id,
                "note": (advice := await bad_advice(skill, run.workspace.reader))
                or ", ".join(unknown_names(skill, tools)),
                "names_real_tools": not unknown_names(skill, tools),
                "teaches_right": advice is None,
                "actionable": is_actionable(skill),
                "has_provenance": bool(skill.pair_ids) and pair_ids.issuperset(skill.pair_ids),
                "replay_gain": skill.validation
                and skill.validation.passed_with - skill.validation.passed_without,
            }
            for skill in run.read(SKILLS, env_id)
        ]
    }
