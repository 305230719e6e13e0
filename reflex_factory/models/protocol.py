"""A model takes messages and tools, and returns one assistant turn."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeGuard

from reflex_factory.schemas.messages import Message, ToolSpec


@dataclass(frozen=True)
class Request:
    """The conversation and the tools that a model is asked to continue from."""

    messages: list[Message]
    tools: list[ToolSpec] = field(default_factory=list)
    # Numbers repeated draws of one request, so that each has its own cache entry and seed.
    sample: int = 0


class Model(Protocol):
    """Anything that can write the next assistant turn."""

    name: str

    async def reply(self, request: Request) -> Message:
        """Return the next assistant turn.

        Raises ModelUnavailableError for an outage, and FactoryError for a wrong setting.
        """
        ...


class Agent(Model, Protocol):
    """A model that is a program of its own, and so keeps state within each episode."""

    def episode(self, toolbox: Any) -> AbstractAsyncContextManager[Model]:
        """Open one episode on an environment's `Toolbox`, and yield the model that plays it."""
        ...


def is_agent(model: Model) -> TypeGuard[Agent]:
    """Return whether the model is an outside agent.

    `isinstance` with a protocol is slow: it would add a twentieth to an episode's cost.
    """
    return hasattr(model, "episode")


async def ask(model: Model, prompt: str, sample: int = 0) -> str:
    """Send one user message with no tools, and return the text of the reply."""
    request = Request([Message(role="user", content=prompt)], sample=sample)
    return (await model.reply(request)).content
