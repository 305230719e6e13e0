"""Reflexion: write a lesson about a failed attempt, then try again with the lessons so far."""

from functools import partial

from reflex_factory.envs.answers import states
from reflex_factory.episodes.case import Case
from reflex_factory.episodes.loop import with_system_note
from reflex_factory.episodes.transcript import transcript
from reflex_factory.models.protocol import Model, ask
from reflex_factory.prompts import render_prompt
from reflex_factory.schemas.messages import ToolSpec, exchanges
from reflex_factory.schemas.records import Trajectory

MEMORY = 3


def actionable(lesson: str, tools: list[ToolSpec]) -> bool:
    """Whether it names a tool or an argument, which "be more careful" does not."""
    names = [name for tool in tools for name in (tool.name, *tool.parameters["properties"])]
    return any(states(lesson, name) for name in names)


def _calls(trajectory: Trajectory) -> list[object]:
    return [(call.name, call.arguments) for call, _ in exchanges(trajectory.messages)]


async def retry_with_lessons(
    case: Case, model: Model, failure: Trajectory, rounds: int
) -> Trajectory:
    """The last attempt, which is a success if any was. Raises ModelUnavailableError."""
    tools = case.tools
    lessons: list[str] = []
    attempt = failure
    for round_number in range(rounds):
        prompt = render_prompt(
            __file__,
            "reflect",
            tools=[tool.name for tool in tools],
            transcript=transcript(attempt.messages),
            lessons=lessons,
        )
        lesson = await ask(model, prompt, sample=round_number)
        if not actionable(lesson, tools):
            continue
        lessons = [*lessons, lesson][-MEMORY:]
        context = partial(
            with_system_note, note=render_prompt(__file__, "lessons", lessons=lessons)
        )
        previous = attempt
        attempt = await case.run(model, label=f"{model.name}+reflexion", context=context)
        if attempt.success is not False:
            break
        if _calls(attempt) == _calls(previous):
            lessons.pop()
    return attempt
