"""Reflexion writes a lesson about a failed attempt, then tries again with the lessons so far.

Two controls get the same number of attempts: one with nothing added, and one with an unrelated text
in place of the lessons.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.loop import with_system_note
from reflex_factory.episodes.transcript import transcript
from reflex_factory.models.protocol import Model, ask
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.messages import ToolSpec, exchanges
from reflex_factory.schemas.records import Trajectory
from reflex_factory.verdicts.facts.mentions import states

MEMORY = 3
# Sample indices step by this much each round, so that no two trials' retries share one.
DRAWS_PER_ROUND = 10_000
Retrying = Literal["reflexion", "retry", "control"]


def actionable(lesson: str, tools: list[ToolSpec]) -> bool:
    """Return whether a lesson names a tool or an argument, which "be more careful" does not."""
    names = [name for tool in tools for name in (tool.name, *tool.parameters["properties"])]
    return any(states(lesson, name) for name in names)


def _calls(trajectory: Trajectory) -> list[object]:
    return [(call.name, call.arguments) for call, _ in exchanges(trajectory.messages)]


@dataclass
class _Memory:
    """The latest lessons that Reflexion has written, at most `size` of them."""

    size: int
    lessons: list[str] = field(default_factory=list)
    # These lessons changed nothing. The model is shown them, so that its next one differs.
    spent: list[str] = field(default_factory=list)

    async def reflect(
        self, model: Model, attempt: Trajectory, tools: list[ToolSpec], draw: int
    ) -> bool:
        """Ask for a lesson about the attempt.

        Keep it and return True if it is actionable and new.
        """
        prompt = render_prompt(
            __file__,
            "reflect",
            tools=[tool.name for tool in tools],
            transcript=transcript(attempt.messages),
            lessons=self.lessons,
            spent=self.spent[-self.size :],
        )
        lesson = await ask(model, prompt, sample=draw)
        if learned := actionable(lesson, tools) and lesson not in self.lessons + self.spent:
            self.lessons = [*self.lessons, lesson][-self.size :]
        return learned


async def try_again(
    case: Case,
    model: Model,
    failure: Trajectory,
    rounds: int,
    way: Retrying = "reflexion",
    memory_size: int = MEMORY,
) -> Trajectory:
    """Retry a failed case up to `rounds` times, and return the last attempt.

    It stops at the first success. It raises ModelUnavailableError if no lesson can be fetched.
    """
    memory, attempt = _Memory(memory_size), failure
    unrelated = render_prompt(__file__, "unrelated").splitlines()
    for number in range(1, rounds + 1):
        draw = failure.trial + number * DRAWS_PER_ROUND
        learned = way == "reflexion" and await memory.reflect(model, attempt, case.tools, draw)
        lessons = unrelated[: min(number, memory_size)] if way == "control" else memory.lessons
        note = render_prompt(__file__, "lessons", lessons=lessons)
        previous = attempt
        attempt = await case.run(
            model, context=partial(with_system_note, note=note) if lessons else list, sample=draw
        )
        run_id = f"{case.variant.id}/{model.name}+{way}#{failure.trial}"
        attempt = attempt.model_copy(update={"id": run_id, "attempts": number + 1})
        if attempt.success is not False:
            break
        if learned and _calls(attempt) == _calls(previous):
            memory.spent.append(memory.lessons.pop())
    return attempt
