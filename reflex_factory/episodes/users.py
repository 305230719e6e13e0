"""The user's side of an episode, after the instruction."""

from dataclasses import dataclass
from typing import Protocol

from reflex_factory.schemas.messages import Message


class User(Protocol):
    async def reply(self, messages: list[Message]) -> Message | None:
        """The user's turn after the agent has answered, or None to end the episode."""
        ...


@dataclass(frozen=True)
class ScriptedUser:
    """Says a task's follow-ups in order. Keeps no state, so it can take over at any turn."""

    follow_ups: list[str]

    async def reply(self, messages: list[Message]) -> Message | None:
        said = sum(each.role == "user" and not each.correction for each in messages) - 1
        if said >= len(self.follow_ups):
            return None
        return Message(role="user", content=self.follow_ups[said])
