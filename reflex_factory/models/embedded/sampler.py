"""Feeds the engine with the prompts of concurrent episodes."""

import asyncio
from typing import Any

from reflex_factory.models.embedded.engine import Engine, Generation
from reflex_factory.models.token_model import Draw
from reflex_factory.schemas.model_settings import Sampling


def stop_tokens(model: Any, tokenizer: Any) -> set[int]:
    """Return the ids of the tokens that end a turn."""
    declared = model.generation_config.eos_token_id
    return {tokenizer.eos_token_id, *(declared if isinstance(declared, list) else [declared])}


class EngineSampler:
    """A Sampler on the embedded engine, which batches all the prompts that are waiting."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        sampling: Sampling,
        max_length: int | None = None,
        *,
        bfloat16: bool = True,
    ) -> None:
        longest: int = model.config.get_text_config().max_position_embeddings
        self.context_length = min(longest, max_length or longest)
        stops = stop_tokens(model, tokenizer)
        self.engine = Engine(model, stops, sampling.concurrency, bfloat16=bfloat16)
        self._sampling = sampling
        self._pending: dict[Generation, asyncio.Future[None]] = {}
        self._driver: asyncio.Task[None] | None = None

    async def draw(self, prompt: list[int], seed: int) -> Draw:
        """Queue a prompt, and return its reply once the engine has finished it."""
        sampling = self._sampling
        generation = Generation(
            list(prompt),
            min(sampling.max_tokens, self.context_length - len(prompt)),
            temperature=1.0 if sampling.temperature is None else sampling.temperature,
            top_p=1.0 if sampling.top_p is None else sampling.top_p,
            seed=seed,
        )
        ended = self._pending[generation] = asyncio.get_running_loop().create_future()
        self.engine.waiting.append(generation)
        if self._driver is None or self._driver.done():
            self._driver = asyncio.create_task(self._drive())
        await ended
        return Draw(generation.tokens[len(prompt) :], generation.cut_off)

    async def _drive(self) -> None:
        """Step the engine until no reply is pending. An error is passed to every waiting caller."""
        try:
            while self._pending:
                for generation in self.engine.step():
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

    def stop(self) -> None:
        if self._driver is not None:
            self._driver.cancel()
