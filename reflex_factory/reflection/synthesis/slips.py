"""Lets the policy make a harmless wrong call of its own, and then goes on with the right ones.

If every error in its rows is an injected fault, a model takes its own mistakes for outages: it
mistypes an id, says that the tool is out of service, and stops.
"""

from dataclasses import dataclass, replace

from reflex_factory.envs.results import scalars
from reflex_factory.models.protocol import Model, Request
from reflex_factory.reflection.skills.following import SkillFollower
from reflex_factory.reflection.skills.reasons import reason_after_slip
from reflex_factory.schemas.messages import Message
from reflex_factory.verdicts.conduct import does
from reflex_factory.verdicts.facts.mentions import states

NO_SLIP = "the policy made no harmless mistake to go on from"


class NoSlipError(Exception):
    """The policy kept to the plan, or left it in a way that was not a harmless wrong call."""


@dataclass
class Slipping:
    """A model that is the policy up to its first call off the plan, and then the follower."""

    policy: Model
    follower: SkillFollower
    # This is the index of the turn with the wrong call.
    slip_at: int | None = None

    def __post_init__(self) -> None:
        self.name = self.policy.name

    async def _until_the_slip(self, request: Request) -> Message:
        if not (planned := self.follower.next_planned(request.messages)):
            raise NoSlipError("it made the planned calls")
        calls = (await self.policy.reply(request)).tool_calls
        if len(calls) != 1 or calls[0].broken_arguments:
            raise NoSlipError("it did not make one whole call")
        if does(calls[0], planned, self.follower.case.definition):
            return Message(role="assistant", tool_calls=[planned])
        self.slip_at = len(request.messages)
        return Message(role="assistant", tool_calls=calls)

    def _check_is_slip(self, before: list[Message], turn: Message, result: Message) -> None:
        """Raise unless the call was refused, or was a read that brought the task no nearer."""
        if result.error:
            return
        case, call = self.follower.case, turn.tool_calls[0]
        if not case.definition.spec.traits(call.name).read_only:
            raise NoSlipError("it made another write")
        known = "\n".join(message.content for message in before)
        arguments = scalars([step.arguments for step in case.task.plan])
        needed = map(str, [*case.task.reported, *case.task.grounds, *arguments])
        if any(does(call, step, case.definition) for step in case.task.plan) or any(
            states(result.content, value) and not states(known, value) for value in needed
        ):
            raise NoSlipError("it found another way")

    async def reply(self, request: Request) -> Message:
        """Return the next turn. The one after a refused call opens with its reason."""
        if self.slip_at is None:
            return await self._until_the_slip(request)
        before, (slip, result, *after) = (
            request.messages[: self.slip_at],
            request.messages[self.slip_at :],
        )
        if not after:
            self._check_is_slip(before, slip, result)
        # No skill is for the agent's own mistake, so the follower is not shown it.
        turn = await self.follower.reply(replace(request, messages=[*before, *after]))
        if after or not (result.error and self.follower.gives_reasons):
            return turn
        reason = reason_after_slip(slip.tool_calls[0], turn.tool_calls[0])
        return turn.model_copy(update={"content": reason})
