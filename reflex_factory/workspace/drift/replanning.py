"""Asks a model for a new reference plan when a change to the tools has broken a task."""

import json
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from reflex_factory.envs.admission import admit_candidate
from reflex_factory.envs.protocol import Candidate
from reflex_factory.envs.source import Source
from reflex_factory.models.json_replies import json_list
from reflex_factory.models.protocol import Model, ask
from reflex_factory.runtime.progress import together
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.contracts import NewPlan
from reflex_factory.schemas.messages import PlannedCall, ToolCall
from reflex_factory.schemas.records import Dropped, Task
from reflex_factory.verdicts.effects import effects_of
from reflex_factory.verdicts.state import ignored_columns

ATTEMPTS = 2


def _only_adds_arguments(old: Task, new: Task, candidate: Candidate) -> bool:
    """Return whether a plan is the old one with values for the parameters that have been added."""

    def as_written(task: Task) -> list[tuple[str, dict[str, Any]]]:
        return [
            (
                step.name,
                {
                    name: value
                    for name, value in step.arguments.items()
                    if (step.name, name) not in candidate.added
                },
            )
            for step in task.plan
        ]

    return as_written(old) == as_written(new)


async def _replan(
    definition: Source, candidate: Candidate, old: Task, writer: Model
) -> NewPlan | None:
    """Return a new plan for a broken task, or None if it still works or no proposal holds up."""
    outcome = await admit_candidate(definition, candidate)
    if not isinstance(outcome, Dropped):
        return None
    problem = f"{outcome.reason} {outcome.detail}"
    ignored = ignored_columns(old, definition.spec)
    for attempt in range(ATTEMPTS):
        plan = json.dumps([{"tool": step.name, "arguments": step.arguments} for step in old.plan])
        prompt = render_prompt(
            __file__,
            "replan",
            tools=definition.tools,
            instruction=old.instruction,
            plan=plan,
            problem=problem,
        )
        try:
            steps = TypeAdapter(list[PlannedCall]).validate_python(
                json_list(await ask(writer, prompt, attempt))
            )
        except ValidationError:
            continue
        calls = [ToolCall(name=step.tool, arguments=step.arguments) for step in steps]
        # Each call is tied to a turn, so a plan with follow-ups must keep its length.
        if old.follow_ups and len(calls) != len(old.plan):
            continue
        replanned = {"plan": calls, "facts": old.facts, "replies": []}
        task = candidate.task.model_copy(update=replanned)
        outcome = await admit_candidate(definition, replace(candidate, task=task))
        if isinstance(outcome, Dropped):
            problem = f"{outcome.reason} {outcome.detail}"
        # A new argument may be stored, and the effects then differ by just that.
        elif calls and (
            _only_adds_arguments(old, outcome, candidate)
            or effects_of(outcome.changes, ignored) == effects_of(old.changes, ignored)
        ):
            return NewPlan(plan=calls, facts=old.facts, split=old.split)
        else:
            problem = "the last proposal ran, and did not have the same effect"
    return None


async def new_plans(
    definition: Source, admitted_before: list[Task], writer: Model
) -> dict[str, NewPlan]:
    """Return a new plan for each earlier task that is now broken and can be repaired, by its id.

    A plan is taken only if it is admitted, and gives the old plan's facts, and either its changes
    or its calls with values for new parameters.
    """
    earlier = {task.id: task for task in admitted_before}
    known = [candidate for candidate in definition.candidates() if candidate.task.id in earlier]
    plans = await together(
        _replan(definition, candidate, earlier[candidate.task.id], writer) for candidate in known
    )
    return {candidate.task.id: plan for candidate, plan in zip(known, plans, strict=True) if plan}
