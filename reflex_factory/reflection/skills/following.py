"""An agent that makes a skill's calls exactly, to fill them in for a policy that cannot.

It reads only the conversation and the skills, and never which fault was injected. Between
recoveries it makes the calls of the task's reference plan.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from reflex_factory.episodes.case import Case
from reflex_factory.models.protocol import Request
from reflex_factory.protect.advice import History
from reflex_factory.reflection.skills.moves import Move, due_move
from reflex_factory.reflection.skills.reasons import reason_for
from reflex_factory.reflection.skills.shown_writes import as_shown, entry_of
from reflex_factory.schemas.messages import Message, ToolCall, exchanges, follow_ups_heard
from reflex_factory.schemas.records import Skill
from reflex_factory.verdicts.conduct import does, ways_to

# Writes a turn for the user: the one that the move asks for, or with no move, the answer.
Speaker = Callable[[Request, Move | None], Awaitable[Message]]


class NoSkillError(Exception):
    """The latest call failed, and no skill says what to do about it."""


def is_for_the_user(move: Move) -> bool:
    """Return whether a move is to stop or to ask, and not to call a tool or go on."""
    return not move.call and move.step.when != "write_found" and move.skill.recovery != "ignore"


def _carried_out(case: Case, history: History) -> list[ToolCall]:
    """Return the calls that the conversation shows to have worked, as they were first made."""
    spec, done = case.definition.spec, []
    failed: ToolCall | None = None
    for call, result in history:
        traits = spec.traits(failed.name if failed else "")
        goes_on = failed and call.name in (failed.name, traits.alternative)
        checks = failed and call.name == traits.read_back
        if result.error:
            failed = failed if goes_on or checks else call
        elif failed and (
            goes_on or (checks and entry_of(as_shown(failed, spec, result.content), call, result))
        ):
            done.append(failed)
            failed = None
        elif not checks:
            done.append(call)
    return done


def _way_that_works(case: Case, step: ToolCall, history: History) -> ToolCall:
    """Return a planned call, or its alternative's if the agent has had to give its tool up."""
    tried = [result for call, result in history if call.name == step.name]
    way = ways_to(step, case.definition)[-1]
    has_switched = any(call.name == way.name and not result.error for call, result in history)
    return way if tried and tried[-1].error and has_switched else step


@dataclass
class SkillFollower:
    """A model that follows the skills after a fault, and otherwise the reference plan."""

    case: Case
    skills: list[Skill]
    speak: Speaker
    name: str
    gives_reasons: bool = True

    def _next_planned(self, messages: list[Message]) -> ToolCall | None:
        """Return the first call of the plan that is due and not yet done, if there is one."""
        history, heard = exchanges(messages), follow_ups_heard(messages)
        done = _carried_out(self.case, history)
        for step in (step for turn, step in self.case.task.turns() if turn <= heard):
            made = next((call for call in done if does(call, step, self.case.definition)), None)
            if made is None:
                return _way_that_works(self.case, step, history)
            done.remove(made)
        return None

    async def reply(self, request: Request) -> Message:
        """Return the next turn, which opens with its reason if it is part of a recovery."""
        messages = request.messages
        move = due_move(self.skills, self.case.definition, messages)
        if move is None and messages[-1].error:
            raise NoSkillError(exchanges(messages)[-1][0].name)
        if move and is_for_the_user(move):
            turn = await self.speak(request, move)
        elif call := (move and move.call) or self._next_planned(messages):
            turn = Message(role="assistant", tool_calls=[call])
        else:
            turn = await self.speak(request, None)
        if not (move and self.gives_reasons and (turn.content or turn.tool_calls)):
            return turn
        reason = reason_for(move, self.case.definition.spec, exchanges(messages)).strip()
        return turn.model_copy(update={"content": f"{reason} {turn.content}".strip()})
