"""Learns an environment's guard rules from its reference runs."""

from collections.abc import Iterable

from reflex_factory.envs.source import Source
from reflex_factory.protect.checks.learning import learn_rules
from reflex_factory.protect.checks.reading import Reading
from reflex_factory.schemas.guard_rules import Rules
from reflex_factory.schemas.records import Task


async def reference_readings(definition: Source, task: Task) -> list[Reading]:
    """Run a task's reference plan, and return its successful calls with their results."""
    env = definition.open(task.id)
    results = [(step, await env.call(step)) for step in task.plan]
    return [
        Reading(step.name, step.arguments, result.content)
        for step, result in results
        if not result.error
    ]


async def rules_for(definition: Source, tasks: Iterable[Task]) -> Rules:
    runs = [await reference_readings(definition, task) for task in tasks]
    return learn_rules(runs, lambda tool: definition.spec.traits(tool).read_only)
