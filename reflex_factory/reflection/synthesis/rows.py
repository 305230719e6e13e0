"""Has the behaviour policy write every planned row, and keeps those that pass the verifier."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from reflex_factory.envs.protocol import Toolbox
from reflex_factory.envs.source import Source
from reflex_factory.episodes.case import Case
from reflex_factory.models.protocol import Model
from reflex_factory.reflection.pairing.evidence import Evidence
from reflex_factory.reflection.pairing.turning_point import is_wasted
from reflex_factory.reflection.skills.borrowing import borrowed_skills
from reflex_factory.reflection.skills.following import NoSkillError
from reflex_factory.reflection.skills.guidance import skill_context
from reflex_factory.reflection.skills.habits import bad_habit
from reflex_factory.reflection.synthesis.kr_skill_recovery import plan_kr_rows
from reflex_factory.reflection.synthesis.own_runs import plan_own_rows
from reflex_factory.reflection.synthesis.plans import RowPlan, failures_with_skills, trigger_of
from reflex_factory.reflection.synthesis.prefilling import SiblingRuns
from reflex_factory.reflection.synthesis.reflecting import Reflecting
from reflex_factory.reflection.synthesis.sr_self_reflection import plan_sr_rows
from reflex_factory.reflection.synthesis.ur_user_correction import plan_ur_rows
from reflex_factory.runtime.progress import tracked
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.records import Dropped, Row, Skill, Trajectory
from reflex_factory.schemas.setting_types import Placement
from reflex_factory.schemas.settings import SynthesizeSettings
from reflex_factory.store.hashing import digest
from reflex_factory.store.reuse import Objection, Reuse


def with_loss_mask(messages: list[Message], written_from: int) -> list[Message]:
    """Mark the assistant turns from index `written_from` on for training, except wasted calls."""
    turns = [index for index, message in enumerate(messages) if message.role == "assistant"]
    trained = {
        turn
        for turn, end in zip(turns, [*turns[1:], len(messages)], strict=True)
        if turn >= written_from
        and not (messages[turn].tool_calls and is_wasted(messages[:turn], messages[turn:end]))
    }
    return [
        message.model_copy(update={"train": index in trained})
        for index, message in enumerate(messages)
    ]


def _row_from(plan: RowPlan, run: Trajectory) -> Row:
    return Row(
        id=plan.row_id,
        env_id=run.env_id,
        kind=plan.kind,
        task_id=run.task_id,
        variant_id=run.variant_id,
        model=run.model,
        tools=plan.case.tools,
        messages=run.messages,
        **plan.provenance,
    )


def _drop_lone_twins(written: list[Row | Dropped], siblings: Sequence[Case]) -> list[Row | Dropped]:
    """Drop each PR row whose twin was dropped.

    Twins show the same error, after a write that ran and after one that did not. One alone would
    teach the model to assume the outcome, and not to check it.
    """
    failed = {outcome.id for outcome in written if isinstance(outcome, Dropped)}
    twins = {f"PR/{case.variant.id}": f"PR/{case.variant.twin}" for case in siblings}
    return [
        Dropped(id=row.id, env_id=row.env_id, reason="its twin was dropped", detail=twins[row.id])
        if row.id not in failed and twins.get(row.id) in failed
        else row
        for row in written
    ]


@dataclass
class Synthesizer:
    """Writes one environment's training rows, and reuses the stored rows that are still valid."""

    skills: list[Skill]
    definition: Source
    policy: Model
    user: Model | None
    placement: Placement
    settings: SynthesizeSettings
    # This hashes the code, models and settings that write a row. It is part of each inputs hash.
    setup_hash: str = ""
    earlier: Reuse[Row] = field(default_factory=Reuse)
    # These skills of other environments fill PR rows for the errors that its own do not cover.
    lent: Sequence[tuple[Toolbox, Skill]] = ()

    async def rows(
        self,
        cases: list[Case],
        evidence: list[Evidence],
        sampled: list[Trajectory],
        siblings: Sequence[Case] = (),
    ) -> list[Row | Dropped]:
        """Return each planned row, or the reason why it was dropped."""
        work = [
            self._reuse_or_write(plan, partial(self._write, plan))
            for plan in self._plans(cases, evidence, sampled)
        ]
        if "PR" in self.settings.kinds:
            clean = {case.task.id: case for case in cases if case.variant.condition == "clean"}
            runs = SiblingRuns(self.policy, clean)
            # If most histories held an error, a model would learn to find one in any result.
            work += [self._prefilled(case, runs) for case in (*siblings, *clean.values())]
        return _drop_lone_twins(await tracked(work), siblings)

    def _skills_to_follow(self, case: Case) -> list[Skill]:
        """Return the skills for a sibling's tools: the environment's own, then borrowed ones."""
        own = [(self.definition, skill) for skill in self.skills]
        # A flipped set has other alternatives than the environment, so even its own must be fitted.
        return borrowed_skills(case.definition, [*own, *self.lent])

    async def _prefilled(self, case: Case, runs: SiblingRuns) -> Row | Dropped:
        """Return a sibling's PR row, which names the skill that its recovery follows."""
        skills, trigger = self._skills_to_follow(case), trigger_of(case)
        skill = next((skill for skill in skills if skill.trigger == trigger), None)
        provenance = {"skill_id": skill.id} if skill else {}
        plan = RowPlan("PR", case.variant.id, case, skill, provenance=provenance)
        try:
            write = partial(self._first_to_pass, plan, partial(runs.run, case, skills))
            return await self._reuse_or_write(plan, write)
        except NoSkillError as error:
            reason = "no mined skill covers its error"
            return Dropped(
                id=plan.row_id, env_id=case.task.env_id, reason=reason, detail=str(error)
            )

    def _plans(
        self, cases: list[Case], evidence: list[Evidence], sampled: list[Trajectory]
    ) -> list[RowPlan]:
        """Return the plans for the SR, KR, UR and OWN rows, with each kind cut to its cap."""
        settings = self.settings
        skills = {skill.trigger: skill for skill in self.skills}
        show_skills = skill_context(self.skills, self.definition, self.placement)
        failures = failures_with_skills(evidence, skills, self.policy.name)
        plans: list[RowPlan] = []
        if "SR" in settings.kinds:
            plans += plan_sr_rows(failures[: settings.sr], show_skills)
        if "KR" in settings.kinds:
            plans += plan_kr_rows(cases, skills, show_skills, sr_plans=plans)[: settings.kr]
        if "UR" in settings.kinds:
            plans += plan_ur_rows(failures[: settings.ur], settings.corrections, self.user)
        if "OWN" in settings.kinds:
            plans += plan_own_rows(cases, skills, sampled)[: settings.own]
        return plans

    async def _reuse_or_write(
        self, plan: RowPlan, write: Callable[[], Awaitable[Row | Dropped]]
    ) -> Row | Dropped:
        """Return the plan's stored outcome if it is still valid, or else call `write`."""
        case, advice = plan.case, plan.skill and (plan.skill.id, plan.skill.steps)
        inputs_hash = digest(self.setup_hash, case.inputs_hash, advice, plan.history)

        async def objection(row: Row) -> Objection:
            if replay_objection := await case.objection(row.messages):
                return replay_objection
            habit = await bad_habit(case, row.messages)
            return (habit, "") if habit else None

        kept = await self.earlier.take(plan.row_id, inputs_hash, objection)
        # A reused row is trained on with today's tools in its prompt.
        tools = {"tools": case.tools} if isinstance(kept, Row) else {}
        return (kept or await write()).model_copy(update={"basis": inputs_hash} | tools)

    async def _write(self, plan: RowPlan) -> Row | Dropped:
        """Have the policy play from the plan's start, and mark its own turns for training."""
        start = await plan.build_start() if plan.build_start else plan.start
        if isinstance(start, Dropped):
            return start

        async def play(sample: int) -> Trajectory:
            policy = Reflecting(self.policy, plan.context)
            run = await plan.case.run(policy, start=start, sample=sample)
            marked = with_loss_mask(run.messages, len(start.messages) if start else 0)
            return run.model_copy(update={"messages": marked})

        return await self._first_to_pass(plan, play)

    async def _first_to_pass(
        self, plan: RowPlan, play: Callable[[int], Awaitable[Trajectory]]
    ) -> Row | Dropped:
        """Return the first attempt that passes with no bad habit, or why the last one did not."""
        for attempt in range(self.settings.attempts):
            run = await play(attempt)
            if run.verdict is None:
                return run.dropped(plan.row_id)
            if not run.success:
                reason = f"{plan.kind} fails the verifier"
                detail = ", ".join(
                    name for name, passed in run.verdict.checks.items() if not passed
                )
            elif habit := await bad_habit(plan.case, run.messages):
                reason, detail = habit, ""
            else:
                return _row_from(plan, run)
        return Dropped(id=plan.row_id, env_id=plan.case.task.env_id, reason=reason, detail=detail)
