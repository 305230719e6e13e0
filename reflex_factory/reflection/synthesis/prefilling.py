"""PR rows have a prefilled recovery, to teach what the policy cannot yet do even with a skill.

They are made from sibling sets: variants of one task that differ only in the fault. The calls of a
recovery, the reasons before them and the words of a stop come from a mined skill and the
conversation. The other calls are the reference plan's. The answer is the task's own reply, or the
policy's if it has none. Our words are English, so in any other language the calls are bare, and
the policy words the stop.
"""

import asyncio
from dataclasses import dataclass, replace

from reflex_factory.episodes.case import Case
from reflex_factory.models.protocol import Model, Request
from reflex_factory.reflection.skills.following import SkillFollower
from reflex_factory.reflection.skills.guidance import with_guidance
from reflex_factory.reflection.skills.languages import may_be_told_in_english
from reflex_factory.reflection.skills.moves import Move
from reflex_factory.reflection.skills.stops import ending_for
from reflex_factory.schemas.messages import Message, follow_ups_heard
from reflex_factory.schemas.records import Skill, Trajectory


@dataclass
class _Voice:
    """Speaks to the user, with the task's known `answers` if it has any, or else as the policy."""

    policy: Model
    case: Case
    answers: list[Message]
    has_reused: bool = False

    async def __call__(self, request: Request, move: Move | None) -> Message:
        ending = move and ending_for(move, self.case, request.messages)
        if ending and may_be_told_in_english(request.messages):
            turn = Message(role="assistant", content=ending)
        elif move:
            guided = replace(request, messages=with_guidance(request.messages, move))
            turn = await self.policy.reply(guided)
        elif (heard := follow_ups_heard(request.messages)) < len(self.answers):
            turn, self.has_reused = self.answers[heard], True
        else:
            turn = await self.policy.reply(request)
        # A call here would be no part of the skill or the plan. With no words, the run fails.
        return turn.model_copy(update={"tool_calls": []})


class SiblingRuns:
    """Plays siblings with a prefilled recovery.

    A task's siblings share its answer, so the policy is asked for that only once.
    """

    def __init__(self, policy: Model, clean: dict[str, Case]) -> None:
        self._policy = policy
        self._clean = clean
        self._runs: dict[str, asyncio.Task[Trajectory]] = {}

    async def _played(
        self, case: Case, skills: list[Skill], voice: _Voice, sample: int = 0
    ) -> Trajectory:
        gives_reasons = may_be_told_in_english(case.opening())
        follower = SkillFollower(case, skills, voice, self._policy.name, gives_reasons)
        return await case.run(follower, sample=sample)

    async def _answers(self, task_id: str) -> list[Message]:
        """Return the task's replies, or else the policy's in its clean run if those are right."""
        clean = self._clean[task_id]
        if clean.task.replies:
            return [Message(role="assistant", content=reply) for reply in clean.task.replies]
        if task_id not in self._runs:
            playing = self._played(clean, [], _Voice(self._policy, clean, []))
            self._runs[task_id] = asyncio.create_task(playing)
        run = await self._runs[task_id]
        turns = (turn for turn in run.messages if turn.role == "assistant" and run.success)
        return [turn for turn in turns if not turn.tool_calls]

    async def run(self, case: Case, skills: list[Skill], sample: int) -> Trajectory:
        """Play one sibling, and return the run with its turns marked for training."""
        voice = _Voice(self._policy, case, await self._answers(case.task.id))
        run = await self._played(case, skills, voice, sample)
        # The policy's answer may hold an id that differs from run to run. It never stands in for a
        # task's own reply, since it is then mostly asked where the verifier misreads.
        if run.verdict and not run.success and voice.has_reused and not case.task.replies:
            run = await self._played(case, skills, replace(voice, answers=[]), sample)
        return run.model_copy(update={"messages": _marked_for_training(run.messages)})


def _marked_for_training(messages: list[Message]) -> list[Message]:
    """Mark the turns from the first error on for training, or in a clean run, all of them.

    The calls after a recovery count, since a model that has recovered is apt to forget its task.
    So does every answer, or it would learn that a result is always followed by another call.
    """
    first = next((index for index, message in enumerate(messages) if message.error), 0)
    return [
        message.model_copy(update={"train": index > first and message.role == "assistant"})
        for index, message in enumerate(messages)
    ]
