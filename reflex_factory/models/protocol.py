"""A model takes messages and tools, and returns one assistant turn."""

from __future__ import annotations

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, TypeGuard

from reflex_factory.schemas.messages import Message, ToolSpec

if TYPE_CHECKING:
    from reflex_factory.envs.protocol import Toolbox


@dataclass(frozen=True)
class Request:
    messages: list[Message]
    tools: list[ToolSpec] = field(default_factory=list)
    # Tells apart repeated draws of one request, in the cache and in the sampler's seed.
    sample: int = 0


class Model(Protocol):
    name: str

    async def reply(self, request: Request) -> Message:
        """Raises ModelUnavailableError for an outage, and FactoryError for a wrong setting."""
        ...


class Agent(Model, Protocol):
    """A model that is a program of its own, and so has a state within each episode."""

    def episode(self, toolbox: Toolbox) -> AbstractAsyncContextManager[Model]: ...


def is_agent(model: Model) -> TypeGuard[Agent]:
    """`isinstance` with a protocol would be a twentieth of an episode's cost."""
    return hasattr(model, "episode")


async def ask(model: Model, prompt: str, sample: int = 0) -> str:
    request = Request([Message(role="user", content=prompt)], sample=sample)
    return (await model.reply(request)).content
