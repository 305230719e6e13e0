"""A skill is kept only if replays show that it helps, or that it works and does no harm."""

from collections.abc import Sequence

from reflex_factory.envs.source import Source
from reflex_factory.episodes.case import Case, Start
from reflex_factory.models.protocol import Model
from reflex_factory.reflection.pairing.evidence import Evidence
from reflex_factory.reflection.skills.drafts import is_actionable, new_skill, unknown_names
from reflex_factory.reflection.skills.guidance import due_step, in_words, skill_context
from reflex_factory.reflection.skills.habits import bad_advice
from reflex_factory.reflection.validation.replays import replay_starts, scripted_run
from reflex_factory.runtime.progress import tracked
from reflex_factory.schemas.records import Dropped, Skill, Validation
from reflex_factory.schemas.settings import MineSettings

HARD = "right, but the policy cannot follow it yet"


def holds_on_replay(validation: Validation | None) -> bool:
    """Return whether the skill raised the pass count, or tied it with most replays passing.

    A tie counts because a policy that needs no help today can lose the habit in training.
    """
    if validation is None:
        return False
    gain = validation.passed_with - validation.passed_without
    return gain > 0 or (gain == 0 and 2 * validation.passed_with > validation.replays)


async def _agrees_with_script(skill: Skill, case: Case, start: Start) -> bool:
    """Return whether the scripted recovery passes by the moves that the skill asks for."""
    run = await scripted_run(case, start)
    moves = [
        (step.tool, turn.tool_calls[0].name if turn.tool_calls else None)
        for index, turn in enumerate(run.messages)
        if index >= len(start.messages)
        and (step := due_step([skill], case.definition, run.messages[:index]))
    ]
    return bool(run.success and moves) and all(asked == made for asked, made in moves)


async def validate_skill(
    definition: Source,
    skill: Skill,
    evidence: list[Evidence],
    policy: Model,
    settings: MineSettings,
    cases: Sequence[Case] = (),
) -> Skill | Dropped:
    """Replay the policy with and without a skill.

    Return it with the counts, or why it is dropped.
    """

    def drop(reason: str, detail: str = "") -> Dropped:
        return Dropped(id=skill.id, env_id=skill.env_id, reason=reason, detail=detail)

    if unknown := unknown_names(skill, definition.tools):
        return drop("names a tool that does not exist", ", ".join(unknown))
    if not is_actionable(skill):
        return drop("not actionable", " ".join(step.say for step in skill.steps))
    starts = await replay_starts(skill.trigger, evidence, cases, policy.name, settings.replays)
    if not starts:
        return drop("no failure shows its trigger")
    if advice := await bad_advice(skill, starts[0][0].reader):
        return drop(advice)
    runs = await tracked(
        case.run(policy, start=start, context=context)
        for context in (skill_context([skill], definition, settings.placement), list)
        for case, start in starts
    )
    if excluded := next((run for run in runs if run.exclusion), None):
        return excluded.dropped(skill.id)
    validation = Validation(
        replays=len(starts),
        passed_with=sum(bool(run.success) for run in runs[: len(starts)]),
        passed_without=sum(bool(run.success) for run in runs[len(starts) :]),
    )
    if not holds_on_replay(validation):
        agreed = [await _agrees_with_script(skill, case, start) for case, start in starts]
        if all(agreed):
            return drop(HARD, f"{in_words(skill)} ({validation})")
        return drop("does not help on replay", str(validation))
    return skill.model_copy(update={"validation": validation})


def from_logs(definition: Source, logged: list[Skill], evidence: list[Evidence]) -> list[Skill]:
    """Return the skills from logs that can be replayed here, as candidates for this environment."""
    shown = {paired.trigger for paired in evidence}
    return [
        new_skill(
            definition,
            skill.trigger,
            skill.diagnosis,
            skill.recovery,
            skill.steps,
            skill.analyzer,
            evidence,
        ).model_copy(update={"id": f"{definition.id}/{skill.id}", "logged_at": skill.logged_at})
        for skill in logged
        if skill.trigger in shown and not unknown_names(skill, definition.tools)
    ]


def one_per_trigger(outcomes: list[Skill | Dropped]) -> list[Skill | Dropped]:
    """Keep each trigger's skill with the largest gain on replay, and drop its others.

    Of two with the same gain, the later one is kept.
    """

    def gain(skill: Skill) -> int:
        return (
            skill.validation.passed_with - skill.validation.passed_without
            if skill.validation
            else 0
        )

    skills = [outcome for outcome in outcomes if isinstance(outcome, Skill)]
    best = {skill.trigger: skill for skill in sorted(skills, key=gain)}
    return [
        Dropped(
            id=outcome.id,
            env_id=outcome.env_id,
            reason="another skill has its trigger",
            detail=best[outcome.trigger].id,
        )
        if isinstance(outcome, Skill) and best[outcome.trigger] is not outcome
        else outcome
        for outcome in outcomes
    ]
