"""The embedded engine behind the Model protocol."""

import asyncio

import torch

from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.models.embedded.engine import Engine, Generation
from reflex_factory.models.embedded.weights import has_bfloat16, load_weights
from reflex_factory.models.memory import release_memory
from reflex_factory.models.protocol import Request
from reflex_factory.models.wire import parse_reply
from reflex_factory.schemas.errors import ModelUnavailableError
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.settings import ModelSettings
from reflex_factory.store.hashing import digest


class EmbeddedModel:
    def __init__(self, settings: ModelSettings, seed: int) -> None:
        self.name = settings.name
        self._settings = settings
        self._seed = seed
        dtype = torch.bfloat16 if has_bfloat16() else torch.float32
        model, tokenizer = load_weights(settings.name.removeprefix("local/"), dtype)
        self._format = ChatFormat(tokenizer, settings.extra_body)
        self._context_length = model.config.get_text_config().max_position_embeddings
        declared = model.generation_config.eos_token_id
        stops = {tokenizer.eos_token_id, *(declared if isinstance(declared, list) else [declared])}
        self._engine = Engine(model, stops, settings.concurrency)
        release_memory()
        self._pending: dict[Generation, asyncio.Future[None]] = {}
        self._driver: asyncio.Task[None] | None = None

    async def reply(self, request: Request) -> Message:
        prompt = self._format.encode(
            self._format.render(request.messages, request.tools, prompt=True)
        )
        if len(prompt) >= self._context_length:
            raise ModelUnavailableError(
                f"{self.name}: {len(prompt)} prompt tokens exceed its context of "
                f"{self._context_length}"
            )
        settings = self._settings
        generation = Generation(
            prompt,
            min(settings.max_tokens, self._context_length - len(prompt)),
            temperature=1.0 if settings.temperature is None else settings.temperature,
            top_p=1.0 if settings.top_p is None else settings.top_p,
            seed=int(digest(self._seed, request.sample, prompt)[:12], 16),
        )
        ended = self._pending[generation] = asyncio.get_running_loop().create_future()
        self._engine.waiting.append(generation)
        if self._driver is None or self._driver.done():
            self._driver = asyncio.create_task(self._drive())
        await ended
        # Special tokens stay: some models mark their calls and their thinking with them.
        text = self._format.tokenizer.decode(generation.reply)
        return parse_reply({"content": text}, request.tools, cut_off=generation.cut_off)

    async def _drive(self) -> None:
        try:
            while self._pending:
                for generation in self._engine.step():
                    ended = self._pending.pop(generation)
                    if not ended.done():
                        ended.set_result(None)
                # Lets finished episodes run their tools and join the next pass.
                await asyncio.sleep(0.001)
        except Exception as error:
            for ended in self._pending.values():
                if not ended.done():
                    ended.set_exception(error)
            self._pending.clear()

    async def close(self) -> None:
        if self._driver is not None:
            self._driver.cancel()
