"""Chooses the cases that every compared policy runs."""

from collections.abc import Iterable, Mapping

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.runtime.ordering import in_turns
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Condition, Split
from reflex_factory.schemas.settings import EvaluateSettings, Settings

Limits = Mapping[Condition, int | None]
MAIN: tuple[Condition, ...] = ("clean", "faults")


def limits_of(settings: EvaluateSettings) -> Limits:
    lower = min(filter(None, (settings.episodes, settings.noise_episodes)), default=None)
    return {each: settings.episodes if each in MAIN else lower for each in settings.conditions}


def _spread(cases: list[Case], condition: Condition) -> list[Case]:
    # Clean and faulted cases are ordered together, so that they share their tasks.
    together = MAIN if condition in MAIN else (condition,)
    ordered = in_turns(
        (each for each in cases if each.variant.condition in together),
        lambda case: case.task.env_id,
    )
    return in_turns(
        (each for each in ordered if each.variant.condition == condition),
        lambda case: case.variant.kind,
    )


def _first(cases: list[Case], condition: Condition, limit: int | None) -> list[Case]:
    """Twins are taken together or not at all, so that they stay 50:50."""
    twins = {c.variant.id: c for c in cases if c.variant.twin and c.variant.kind == "transient"}
    chosen: list[Case] = []
    for case in _spread([each for each in cases if each.variant.id not in twins], condition):
        both = [case, twins[case.variant.twin]] if case.variant.twin else [case]
        if limit is None or len(chosen) + len(both) <= limit:
            chosen += both
    return chosen


def select_cases(case_sets: Iterable[CaseSet], split: Split, limits: Limits) -> list[Case]:
    """Up to each condition's limit, spread over environments and kinds."""
    cases = [case for case_set in case_sets for case in case_set.split(split)]
    return [case for condition, limit in limits.items() for case in _first(cases, condition, limit)]


def unscored_note(case_sets: Iterable[CaseSet], scored: list[Case], caps: str) -> str | None:
    """Return what to say if the settings or flags named in `caps` left variants unscored."""
    wanted = {(case.task.split, case.variant.condition) for case in scored}
    available = sum(
        (case.task.split, case.variant.condition) in wanted and not case.variant.sibling
        for case_set in case_sets
        for case in case_set
    )
    if available <= len(scored):
        return None
    return f"{len(scored)} of {available} variants are scored. For the rest, raise {caps}."


def scoped_cases(
    case_sets: Iterable[CaseSet], split: Split, settings: Settings
) -> dict[str, list[Case]]:
    """The most held-out scope comes first."""
    held_out: list[CaseSet] = []
    trained: list[CaseSet] = []
    for case_set in case_sets:
        is_held_out = case_set.definition.id in settings.environments.untrained
        (held_out if is_held_out else trained).append(case_set)
    limits = limits_of(settings.evaluate)
    if unseen := select_cases(held_out, split, limits):
        limits = {each: settings.evaluate.unseen_task_episodes for each in limits if each in MAIN}
    seen = select_cases(trained, split, limits)
    if not unseen + seen:
        raise FactoryError(
            f"No task is in the {split} split. Add tasks, or change environments.splits."
        )
    scopes = {"unseen_environments": unseen, "unseen_tasks": seen}
    return {name: cases for name, cases in scopes.items() if cases}
