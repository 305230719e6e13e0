"""Gathers what ORPO learns from: the rl tasks, the teacher's skills, and corpus rows to replay."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nsmallest

from reflex_factory.envs.source import Source
from reflex_factory.episodes.case import Case
from reflex_factory.episodes.loop import Context
from reflex_factory.reflection.skills.borrowing import borrowed_skills
from reflex_factory.reflection.skills.guidance import note_context, skill_context, skills_note
from reflex_factory.reflection.skills.library import Library, read_library
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Row, Skill
from reflex_factory.schemas.setting_types import Placement
from reflex_factory.store.hashing import unit
from reflex_factory.store.tables import CORPUS, SKILLS
from reflex_factory.store.user_files import data_files
from reflex_factory.training.recipes import recipe_of
from reflex_factory.workspace.paths import Workspace


@dataclass(frozen=True)
class Lessons:
    """Everything that ORPO trains on. The teacher is the policy with a skill in its context."""

    cases: list[Case]
    # By environment, what adds its skills to a conversation. An environment with none is absent.
    skills: dict[str, Context]
    placement: Placement
    # For each step, the corpus rows whose ReSFT loss is added.
    replayed: Sequence[Sequence[Row]] = ()

    @cached_property
    def tasks(self) -> dict[str, list[Case]]:
        """Return the cases, grouped by their task's id."""
        by_task = defaultdict(list)
        for case in self.cases:
            by_task[case.task.id].append(case)
        return by_task

    @property
    def share_with_skill(self) -> float:
        """Return the share of tasks whose environment has a skill."""
        taught = sum(cases[0].task.env_id in self.skills for cases in self.tasks.values())
        return taught / len(self.tasks)

    def group(self, number: int, size: int, faulted_share: float, seed: int) -> list[Case]:
        """Return the cases of the group with this `number`: one task, clean and faulted.

        Nothing here is random, so that every process and a resumed run agree. A group's faulted
        rollouts meet the same noise, so that luck does not rank them. Each pass over the tasks
        takes their next variant.
        """
        epoch, position = divmod(number, len(self.tasks))
        task_id = sorted(self.tasks, key=lambda name: unit(seed, epoch, name))[position]
        clean = next(case for case in self.tasks[task_id] if case.variant.condition == "clean")
        noisy = [case for case in self.tasks[task_id] if case.variant.condition != "clean"]
        if not noisy or not faulted_share:
            return [clean] * size
        faulted = noisy[(epoch + int(unit(seed, task_id) * len(noisy))) % len(noisy)]
        count = max(1, round(faulted_share * size))
        return [clean] * (size - count) + [faulted] * count


def _skills_in_context(
    definition: Source, skills: list[Skill], sentences: list[str], placement: Placement
) -> Context:
    """Return a function that adds skills, and a library's free-text advice, to a conversation."""
    stepwise = skill_context(skills, definition, placement) if skills else list
    whole = note_context(skills_note(sentences), placement) if sentences else list
    return lambda messages: whole(stepwise(messages))


def _rows_to_replay(workspace: Workspace) -> list[list[Row]]:
    """Return the batches of corpus rows to replay, one for each step at most.

    A batch's rows are of one task, so that they share their prefix. The fullest batches come first.
    """
    settings, kinds = workspace.settings, workspace.settings.resft.kinds
    size, steps, seed = settings.orpo.replay_rows, settings.orpo.steps, settings.seed
    if not (size and kinds):
        return []
    by_task: dict[str, list[Row]] = defaultdict(list)
    for row in workspace.records(CORPUS):
        if row.kind in kinds:
            candidates = [*by_task[row.task_id], row]
            by_task[row.task_id] = nsmallest(size, candidates, lambda kept: unit(kept.id))
    return nsmallest(steps, by_task.values(), lambda rows: (-len(rows), unit(seed, rows[0].id)))


def gather_lessons(workspace: Workspace) -> Lessons:
    """Read ORPO's tasks, skills and replayed rows from a workspace."""
    settings = workspace.settings.orpo
    placement = settings.placement or workspace.settings.mine.placement
    cases = [case for env_id in workspace.folders for case in workspace.cases(env_id).split("rl")]
    if not cases:
        raise FactoryError(
            "No task is in the rl split. Add tasks, raise environments.splits.rl, or set "
            "orpo.steps to 0 to leave ORPO out."
        )
    mined = [(workspace.definition(skill.env_id), skill) for skill in workspace.records(SKILLS)]
    outside = read_library(data_files(workspace.root, settings.skill_files, "orpo.skill_files"))
    contexts = {}
    for env_id in {case.task.env_id for case in cases}:
        definition, entry = workspace.definition(env_id), outside.get(env_id, Library())
        skills = [skill for _, skill in mined if skill.env_id == env_id] + entry.fitting(definition)
        if not skills and not entry.sentences and settings.borrow_skills:
            skills = borrowed_skills(definition, mined)
        if skills or entry.sentences:
            contexts[env_id] = _skills_in_context(definition, skills, entry.sentences, placement)
    if not contexts and recipe_of(settings).needs_skills:
        raise FactoryError(
            "No rl task has a skill, so OPD would teach nothing. Mine skills for "
            f"{cases[0].task.env_id}, set orpo.skill_files or orpo.borrow_skills, or turn OPD off "
            "with orpo.opd_weight: 0."
        )
    return Lessons(cases, contexts, placement, _rows_to_replay(workspace))
