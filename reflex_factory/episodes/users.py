"""The user's side of an episode, after the instruction."""

from dataclasses import dataclass
from typing import Protocol

from reflex_factory.schemas.messages import Message, follow_ups_heard
from reflex_factory.schemas.records import Task


class User(Protocol):
    async def reply(self, messages: list[Message]) -> Message | None:
        """The user's turn after the agent has answered, or None to end the episode."""
        ...

    def withheld_tools(self, messages: list[Message]) -> set[str]:
        """Those that the user has not handed over yet."""
        ...


@dataclass(frozen=True)
class ScriptedUser:
    """Says a task's follow-ups in order. Keeps no state, so it can take over at any turn."""

    task: Task

    async def reply(self, messages: list[Message]) -> Message | None:
        said = follow_ups_heard(messages)
        if said >= len(self.task.follow_ups):
            return None
        return Message(role="user", content=self.task.follow_ups[said])

    def withheld_tools(self, messages: list[Message]) -> set[str]:
        late = self.task.late_tools
        return {name for name, turn in late.items() if turn > follow_ups_heard(messages)}
