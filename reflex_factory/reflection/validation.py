"""A skill is kept only if replays from failure snapshots pass more often with it than without."""

from reflex_factory.envs.source import Source
from reflex_factory.models.protocol import Model
from reflex_factory.progress import tracked
from reflex_factory.reflection.evidence import Evidence, own_first
from reflex_factory.reflection.guidance import skill_context
from reflex_factory.reflection.habits import bad_advice
from reflex_factory.reflection.skills import is_actionable, new_skill, unknown_names
from reflex_factory.schemas.records import Dropped, Skill, Validation
from reflex_factory.schemas.settings import MineSettings


async def validate_skill(
    definition: Source,
    skill: Skill,
    evidence: list[Evidence],
    policy: Model,
    settings: MineSettings,
) -> Skill | Dropped:
    def drop(reason: str, detail: str = "") -> Dropped:
        return Dropped(id=skill.id, env_id=skill.env_id, reason=reason, detail=detail)

    if unknown := unknown_names(skill, definition.tools):
        return drop("names a tool that does not exist", ", ".join(unknown))
    if not is_actionable(skill):
        return drop("not actionable", " ".join(step.say for step in skill.steps))
    failures = [each for each in own_first(evidence, policy.name) if each.trigger == skill.trigger]
    failures = failures[: settings.replays]
    if not failures:
        return drop("no failure shows its trigger")
    if advice := await bad_advice(skill, failures[0].case.reader):
        return drop(advice)
    runs = await tracked(
        each.case.run(policy, start=each.start, context=context)
        for context in (skill_context([skill], definition, settings.placement), list)
        for each in failures
    )
    if excluded := next((run for run in runs if run.exclusion), None):
        return excluded.dropped(skill.id)
    validation = Validation(
        replays=len(failures),
        passed_with=sum(bool(run.success) for run in runs[: len(failures)]),
        passed_without=sum(bool(run.success) for run in runs[len(failures) :]),
    )
    if validation.passed_with <= validation.passed_without:
        return drop("does not help on replay", str(validation))
    return skill.model_copy(update={"validation": validation})


def from_logs(definition: Source, logged: list[Skill], evidence: list[Evidence]) -> list[Skill]:
    """The logs' skills that can be replayed here, as this environment's candidates."""
    shown = {each.trigger for each in evidence}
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
    """The one with the larger gain on replay, or else the later one."""

    def gain(skill: Skill) -> int:
        return (
            skill.validation.passed_with - skill.validation.passed_without
            if skill.validation
            else 0
        )

    skills = [each for each in outcomes if isinstance(each, Skill)]
    best = {skill.trigger: skill for skill in sorted(skills, key=gain)}
    return [
        Dropped(
            id=each.id,
            env_id=each.env_id,
            reason="another skill has its trigger",
            detail=best[each.trigger].id,
        )
        if isinstance(each, Skill) and best[each.trigger] is not each
        else each
        for each in outcomes
    ]
