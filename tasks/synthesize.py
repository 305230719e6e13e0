"""The synthesize stage has the policy write verified SR, KR, UR, OWN and PR rows."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from reflex_factory.envs.migrations import read_spec
from reflex_factory.envs.protocol import KnownTools, Toolbox
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.reflection.skills.borrowing import typical_skills
from reflex_factory.reflection.skills.habits import bad_habit
from reflex_factory.reflection.synthesis.rows import Synthesizer
from reflex_factory.schemas.records import CAUSES, Row, Skill, Stored
from reflex_factory.schemas.settings import Settings
from reflex_factory.schemas.suites import Facts, Suite, expect, few_exclusions
from reflex_factory.store import tables
from reflex_factory.store.hashing import digest
from reflex_factory.store.reuse import Reuse
from reflex_factory.tasks.forecast import CALLS_FROM_SNAPSHOT, Forecast, Spending
from reflex_factory.tasks.pair import evidence_of
from reflex_factory.tasks.stage import Roles, ShardStage
from reflex_factory.tasks.stage_run import Shard, StageRun
from reflex_factory.workspace.paths import Workspace

# For PR rows the policy answers each task that has no reply. About this many rows of such a task's
# sibling set need another answer.
ANSWERS_IN_A_SET = 1
SOUND_ROWS = {
    "replays_to_pass": "These rows do not pass the verifier on replay.",
    "teaches_right": "These rows would teach a bad habit.",
}


async def row_facts(cases: CaseSet, row: Row) -> dict[str, Any]:
    """Return what the gate checks of a row: whether it passes on replay, with no bad habit."""
    passes = await cases.replays_to_pass(row)
    habit = await bad_habit(cases[row.variant_id], row.messages) if passes else None
    return {"replays_to_pass": passes, "teaches_right": habit is None, "note": habit}


@lru_cache(maxsize=1)
def _lent_skills(run: StageRun) -> list[tuple[Toolbox, Skill]]:
    """Return the skills of any environment that may fill in PR rows, found once for a run."""
    if "PR" not in run.settings.synthesize.kinds:
        return []
    folders = run.workspace.folders
    return typical_skills(
        (lender, skill)
        for shard in run.shards()
        if (skills := shard.read(tables.SKILLS))
        for lender in [KnownTools(shard.env_id, read_spec(folders[shard.env_id]), [])]
        for skill in skills
    )


class Synthesize(ShardStage):
    name, unit, plays = "synthesize", "verified rows", True
    reads = [
        tables.TASKS,
        tables.VARIANTS,
        tables.TRAJECTORIES,
        tables.PAIRS,
        tables.FALLBACKS,
        tables.SKILLS,
    ]
    writes = [tables.ROWS, tables.retired_by(name)]

    def inputs(self, workspace: Workspace) -> dict[str, Any]:
        """Return the settings that can change this stage's output."""
        return super().inputs(workspace) | {"placement": workspace.settings.mine.placement}

    def roles(self, settings: Settings) -> Roles:
        """Return the models that this stage calls, by role."""
        return {"policy": settings.models.policy, "user": settings.models.user}

    def shared(self, run: StageRun) -> str:
        """Hash the skills that are lent, which change far less often than the whole library."""
        return digest([(skill.id, skill.steps) for _, skill in _lent_skills(run)])

    async def build(self, shard: Shard) -> Sequence[Stored]:
        """Make this stage's records for one environment."""
        run, roles, section = shard.run, shard.run.settings.models, shard.settings.synthesize
        models_hash = run.setup_hash("policy", "user", "placement", "reader")
        synthesizer = Synthesizer(
            skills=shard.read(tables.SKILLS),
            definition=shard.definition,
            policy=run.models.get(roles.policy),
            user=run.models.get(roles.user) if roles.user else None,
            placement=run.settings.mine.placement,
            settings=section,
            setup_hash=digest(models_hash, section.attempts, section.corrections),
            earlier=Reuse(shard.earlier(tables.ROWS), shard.earlier(tables.dropped_by(self.name))),
            lent=_lent_skills(run),
        )
        cases, sampled = shard.cases(), shard.read(tables.TRAJECTORIES)
        written = await synthesizer.rows(
            cases.split("sft"), evidence_of(shard, sampled), sampled, cases.siblings()
        )
        return [*written, *synthesizer.earlier.retired()]

    async def shard_facts(self, shard: Shard) -> Facts:
        """Return the table of pass-or-fail checks on one environment's staged records."""
        cases = shard.cases()
        rows = [
            {
                "id": row.id,
                **await row_facts(cases, row),
                "written_by_policy": row.model == shard.run.settings.models.policy.name,
            }
            for row in shard.read(tables.ROWS)
        ]
        attempts = [{"id": row["id"], "kept": True, "excluded": False} for row in rows] + [
            {
                "id": dropped.id,
                "note": dropped.detail,
                "kept": False,
                "excluded": dropped.reason in CAUSES,
            }
            for dropped in shard.read(tables.dropped_by("synthesize"))
        ]
        return {"rows": rows, "attempts": attempts}

    def suite(self, settings: Settings) -> Suite:
        """Return what the gate expects of those checks, with a message for each failure."""
        least = settings.synthesize.min_yield
        return {
            "rows": expect(
                "The policy wrote no row that passes the verifier. Try the other mine.placement, "
                "or a stronger policy.",
                **SOUND_ROWS,
                written_by_policy="These rows were not written by the behaviour policy.",
            ),
            "attempts": expect(
                "No row was tried.",
                mean_kept=("Fewer rows passed than synthesize.min_yield asks.", least, 1),
                mean_excluded=few_exclusions(settings.sample.max_excluded),
            ),
        }

    async def forecast(self, run: StageRun, forecast: Forecast) -> list[Spending]:
        """Return the model calls that this stage would make."""
        roles, found = run.settings.models, []
        for load in await forecast.workloads():
            rows = load.settings.synthesize
            faulted = len([case for case in load.training if case.variant.strike])
            tasks = {case.task.id: case.task for case in load.training}.values()
            unanswered = sum(not task.replies for task in tasks)
            tried = {
                "SR": load.capped(load.pairs, rows.sr) * CALLS_FROM_SNAPSHOT,
                "UR": load.capped(load.pairs, rows.ur) * CALLS_FROM_SNAPSHOT,
                "KR": load.capped(faulted, rows.kr) * load.calls,
                "OWN": load.capped(len(load.training) - faulted, rows.own) * (load.calls - 1),
                "PR": unanswered + load.capped(unanswered, rows.sibling_sets) * ANSWERS_IN_A_SET,
            }
            asks_user = roles.user and "UR" in rows.kinds
            corrections = load.capped(load.pairs, rows.ur) if asks_user else 0
            found.append(load.spending(roles.policy, sum(tried[kind] for kind in rows.kinds)))
            found.append(load.spending(roles.user, corrections))
        return found
