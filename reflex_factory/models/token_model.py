"""Turns anything that continues a list of token ids into a Model."""

from dataclasses import dataclass
from typing import Protocol

from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.models.protocol import Request
from reflex_factory.models.wire import parse_reply
from reflex_factory.schemas.errors import ModelUnavailableError
from reflex_factory.schemas.messages import Message, Usage
from reflex_factory.store.hashing import digest


@dataclass(frozen=True)
class Draw:
    """The tokens of one sampled reply. Unless it was cut off, the last one ended the turn."""

    tokens: list[int]
    cut_off: bool


class Sampler(Protocol):
    """Anything that can continue a prompt of token ids."""

    context_length: int

    async def draw(self, prompt: list[int], seed: int) -> Draw: ...


class TokenModel:
    """A model that renders a request to tokens, samples from them and parses the result."""

    def __init__(self, name: str, chat: ChatFormat, sampler: Sampler, seed: int) -> None:
        self.name = name
        self.chat = chat
        self._sampler = sampler
        self._seed = seed

    async def reply(self, request: Request) -> Message:
        prompt = self.chat.prompt_ids(request.messages, request.tools)
        turn, draw = await self.continue_from(prompt, request)
        usage = Usage(prompt_tokens=len(prompt), completion_tokens=len(draw.tokens))
        return turn.model_copy(update={"usage": usage})

    async def continue_from(self, prompt: list[int], request: Request) -> tuple[Message, Draw]:
        """Sample a reply to `prompt`, and return it both as a turn and as the sampled tokens."""
        if len(prompt) >= self._sampler.context_length:
            raise ModelUnavailableError(
                f"{self.name}: {len(prompt)} prompt tokens exceed its context of "
                f"{self._sampler.context_length}",
                "context exceeded",
            )
        seed = int(digest(self._seed, request.sample, prompt)[:12], 16)
        draw = await self._sampler.draw(prompt, seed)
        # Other special tokens stay: some models mark their calls and their thinking with them.
        text = self.chat.tokenizer.decode(draw.tokens if draw.cut_off else draw.tokens[:-1])
        return parse_reply({"content": text}, request.tools, cut_off=draw.cut_off), draw
