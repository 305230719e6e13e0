"""The behaviour policy writes the rows. Only those that pass the verifier are kept."""

from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from typing import Any

from reflex_factory.envs.source import Source
from reflex_factory.episodes.case import Case, Start
from reflex_factory.episodes.loop import Context
from reflex_factory.episodes.scripted import can_be_saved
from reflex_factory.faults.kind import cue_of
from reflex_factory.models.protocol import Model
from reflex_factory.reflection.pairing.evidence import Evidence, latest_trigger, own_first
from reflex_factory.reflection.pairing.turning_point import is_wasted
from reflex_factory.reflection.skills.guidance import skill_context
from reflex_factory.reflection.skills.habits import bad_habit, repeats_blindly
from reflex_factory.reflection.synthesis.corrections import correction
from reflex_factory.reflection.synthesis.prefilling import SiblingRuns, with_clean_runs
from reflex_factory.runtime.ordering import in_turns
from reflex_factory.runtime.progress import tracked
from reflex_factory.schemas.errors import ModelUnavailableError
from reflex_factory.schemas.messages import Cue, Message
from reflex_factory.schemas.records import (
    CorrectionStyle,
    Dropped,
    Row,
    RowKind,
    Skill,
    Trajectory,
    Trigger,
)
from reflex_factory.schemas.setting_types import Placement
from reflex_factory.schemas.settings import SynthesizeSettings
from reflex_factory.store.hashing import digest
from reflex_factory.store.reuse import Objection, Reuse

Attempt = Coroutine[Any, Any, Row | Dropped]


def with_loss_mask(messages: list[Message], written_from: int) -> list[Message]:
    """Trains on the policy's continuation, less any wrong turn that it went on to correct."""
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


def _row(kind: RowKind, row_id: str, case: Case, run: Trajectory, **links: Any) -> Row:
    return Row(
        id=row_id,
        env_id=run.env_id,
        kind=kind,
        task_id=run.task_id,
        variant_id=run.variant_id,
        model=run.model,
        tools=case.tools,
        messages=run.messages,
        **links,
    )


def _trigger(case: Case) -> Trigger | None:
    strike = case.variant.strike
    return Trigger(tool=strike.tool, cue=cue_of(strike)) if strike else None


def _cue(trigger: Trigger | None) -> Cue | None:
    return trigger.cue if trigger else None


def _situation(case: Case) -> Hashable:
    """Cases that call for the same behaviour."""
    strike = case.variant.strike
    if strike is None:
        return case.variant.kind
    cue = cue_of(strike)
    checkable = cue == "outcome_unknown" and case.definition.spec.traits(strike.tool).read_back
    return cue, strike.kind, bool(checkable)


def _with_both_twins(written: list[Row | Dropped], siblings: Sequence[Case]) -> list[Row | Dropped]:
    """One twin alone would teach what to expect of a read-back, and not to read it."""
    failed = {each.id: each for each in written if isinstance(each, Dropped)}
    twins = {f"PR/{each.variant.id}": f"PR/{each.variant.twin}" for each in siblings}
    return [
        Dropped(id=row.id, env_id=row.env_id, reason="its twin was dropped", detail=twins[row.id])
        if row.id not in failed and twins.get(row.id) in failed
        else row
        for row in written
    ]


@dataclass
class Synthesizer:
    skills: list[Skill]
    definition: Source
    policy: Model
    user: Model | None
    placement: Placement
    settings: SynthesizeSettings
    # Of the models and settings that write a row.
    basis: str = ""
    earlier: Reuse[Row] = field(default_factory=Reuse)

    async def rows(
        self,
        cases: list[Case],
        evidence: list[Evidence],
        sampled: list[Trajectory],
        siblings: Sequence[Case] = (),
    ) -> list[Row | Dropped]:
        attempts = [*self._attempts(cases, evidence, sampled), *self._prefilled(cases, siblings)]
        return _with_both_twins(await tracked(attempts), siblings)

    def _prefilled(self, cases: list[Case], siblings: Sequence[Case]) -> Iterator[Attempt]:
        clean = {case.task.id: case for case in cases if case.variant.condition == "clean"}
        runs = SiblingRuns(self.policy, clean)
        for case in with_clean_runs(siblings, clean) if "PR" in self.settings.kinds else ():
            write = partial(self._verified, "PR", case.variant.id, case, partial(runs.run, case))
            yield self._unless_kept(f"PR/{case.variant.id}", case, write)

    def _attempts(
        self, cases: list[Case], evidence: list[Evidence], sampled: list[Trajectory]
    ) -> Iterator[Attempt]:
        """Situations take turns, so that under a cap the commonest does not crowd out the rest."""
        settings = self.settings
        skills = {skill.trigger: skill for skill in self.skills}
        guided = skill_context(self.skills, self.definition, self.placement)
        failures = in_turns(
            [
                (each, skills[each.trigger])
                for each in own_first(evidence, self.policy.name)
                if each.trigger and each.trigger in skills
            ],
            lambda failure: _situation(failure[0].case),
        )
        reflected = failures[: settings.sr] if "SR" in settings.kinds else []
        for each, skill in reflected:
            links = {"skill_id": skill.id, "pair_id": each.pair.id}
            write = partial(self._write, "SR", each.pair.id, each.case, each.start, guided, **links)
            yield self._unless_kept(
                f"SR/{each.pair.id}", each.case, write, skill, each.start.messages
            )
        if "KR" in settings.kinds:
            covered = [
                (case, skills[cue]) for case in cases if (cue := _trigger(case)) and cue in skills
            ]
            # A greedy policy would write an SR row's conversation again, so those come last.
            seen = {each.case.variant.id for each, _ in reflected}
            covered = in_turns(covered, lambda each: _situation(each[0]))
            covered.sort(key=lambda each: each[0].variant.id in seen)
            for case, skill in covered[: settings.kr]:
                write = partial(
                    self._write, "KR", case.variant.id, case, None, guided, skill_id=skill.id
                )
                yield self._unless_kept(f"KR/{case.variant.id}", case, write, skill)
        if "UR" in settings.kinds:
            for (each, skill), style in zip(failures[: settings.ur], cycle(settings.corrections)):
                correct = partial(self._corrected, each, skill, style)
                yield self._unless_kept(
                    f"UR/{each.pair.id}", each.case, correct, skill, each.failure.messages
                )
        if "OWN" in settings.kinds:
            # Faults that need no skill belong in the corpus too. With no row in which it rightly
            # stops, a policy learns to retry a dead tool for ever.
            solved = {_cue(latest_trigger(run.messages)) for run in sampled if run.success} | {None}
            unaided = [
                case
                for case in cases
                if _trigger(case) not in skills and _cue(_trigger(case)) in solved
            ]
            for case in in_turns(unaided, _situation)[: settings.own]:
                write = partial(self._write, "OWN", case.variant.id, case, None, list)
                yield self._unless_kept(f"OWN/{case.variant.id}", case, write)

    async def _unless_kept(
        self,
        row_id: str,
        case: Case,
        write: Callable[[], Attempt],
        skill: Skill | None = None,
        history: list[Message] | None = None,
    ) -> Row | Dropped:
        basis = digest(self.basis, case.inputs_hash, skill and (skill.id, skill.steps), history)

        async def objection(row: Row) -> Objection:
            found = await case.objection(row.messages)
            habit = None if found else await bad_habit(case, row.messages)
            return (habit, "") if habit else found

        kept = await self.earlier.take(row_id, basis, objection)
        # A row that still holds teaches with today's tools in its prompt.
        tools = {"tools": case.tools} if isinstance(kept, Row) else {}
        return (kept or await write()).model_copy(update={"basis": basis} | tools)

    async def _corrected(
        self, evidence: Evidence, skill: Skill, style: CorrectionStyle
    ) -> Row | Dropped:
        case, pair, history = evidence.case, evidence.pair, evidence.start.messages
        # A user corrects what they have seen, so the wrong turn stays if it did no harm.
        wrong = evidence.wrong_turn
        with_wrong_turn = evidence.failure.messages[: pair.t_star + 1 + len(wrong.tool_calls)]
        if (
            (wrong.content or wrong.tool_calls)
            and not wrong.cut_off
            and not repeats_blindly(case.definition.spec, with_wrong_turn)
            and await can_be_saved(case, with_wrong_turn)
        ):
            history = with_wrong_turn
        try:
            said = await correction(skill, style, history, self.user)
        except ModelUnavailableError as error:
            return Dropped(
                id=f"UR/{pair.id}", env_id=pair.env_id, reason=error.cause, detail=str(error)
            )
        start = await case.start_after([*history, said])
        links = {"skill_id": skill.id, "pair_id": pair.id, "correction_style": style}
        return await self._write("UR", pair.id, case, start, list, **links)

    async def _write(
        self,
        kind: RowKind,
        source: str,
        case: Case,
        start: Start | None,
        context: Context,
        **links: Any,
    ) -> Row | Dropped:
        async def play(attempt: int) -> Trajectory:
            run = await case.run(self.policy, start=start, context=context, sample=attempt)
            marked = with_loss_mask(run.messages, len(start.messages) if start else 0)
            return run.model_copy(update={"messages": marked})

        return await self._verified(kind, source, case, play, **links)

    async def _verified(
        self,
        kind: RowKind,
        source: str,
        case: Case,
        play: Callable[[int], Awaitable[Trajectory]],
        **links: Any,
    ) -> Row | Dropped:
        row_id = f"{kind}/{source}"
        for attempt in range(self.settings.attempts):
            run = await play(attempt)
            if run.verdict is None:
                return run.dropped(row_id)
            if not run.success:
                reason = f"{kind} fails the verifier"
                detail = ", ".join(
                    name for name, passed in run.verdict.checks.items() if not passed
                )
            elif habit := await bad_habit(case, run.messages):
                reason, detail = habit, ""
            else:
                return _row(kind, row_id, case, run, **links)
        return Dropped(id=row_id, env_id=case.task.env_id, reason=reason, detail=detail)
