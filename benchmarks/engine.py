"""The embedded engine against batched `generate`, on the same greedy multi-turn episodes."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any

import torch

from benchmarks.support.cases import distinct_cases
from benchmarks.support.figures import at_least
from reflex_factory.episodes.case import Case
from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.models.embedded.attention import use_span_attention
from reflex_factory.models.embedded.packing import prepare_for_generation
from reflex_factory.models.embedded.sampler import EngineSampler, stop_tokens
from reflex_factory.models.embedded.weights import inference_dtype, load_weights
from reflex_factory.models.token_model import Draw, Sampler, TokenModel
from reflex_factory.schemas.model_settings import Sampling
from reflex_factory.schemas.setting_types import DEFAULT_POLICY

EPISODES, MAX_TOKENS = 16, 128


class BatchedGenerate:
    """Every episode's next turn goes into one left-padded batch."""

    context_length = 4096

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        self._stops = stop_tokens(model, tokenizer)
        self._waiting: list[tuple[list[int], asyncio.Future[Draw]]] = []

    async def draw(self, prompt: list[int], seed: int) -> Draw:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_later(0.05, self._generate)
        self._waiting.append((prompt, drawn := loop.create_future()))
        return await drawn

    def _generate(self) -> None:
        waiting, self._waiting = self._waiting, []
        prompts = {"input_ids": [prompt for prompt, _ in waiting]}
        batch = self._tokenizer.pad(prompts, padding_side="left", return_tensors="pt")
        with torch.inference_mode():
            rows = self._model.generate(**batch, do_sample=False, max_new_tokens=MAX_TOKENS)
        replies = rows[:, batch["input_ids"].shape[1] :].tolist()
        for (_, drawn), tokens in zip(waiting, replies, strict=True):
            end = next((at for at, token in enumerate(tokens) if token in self._stops), None)
            drawn.set_result(Draw(tokens if end is None else tokens[: end + 1], end is None))


@dataclass
class Recording:
    sampler: Sampler
    context_length: int = 4096
    replies: dict[tuple[int, ...], list[int]] = field(default_factory=dict)

    async def draw(self, prompt: list[int], seed: int) -> Draw:
        drawn = await self.sampler.draw(prompt, seed)
        self.replies[tuple(prompt)] = drawn.tokens
        return drawn


async def played(cases: list[Case], sampler: Sampler, tokenizer: Any) -> tuple[float, Recording]:
    model = TokenModel("model", ChatFormat(tokenizer, {}), recording := Recording(sampler), 0)
    started = time.monotonic()
    await asyncio.gather(*(case.run(model) for case in cases))
    return time.monotonic() - started, recording


def main() -> None:
    cases = distinct_cases(EPISODES)
    model, tokenizer = load_weights(DEFAULT_POLICY, inference_dtype())
    plain = BatchedGenerate(model, tokenizer)
    theirs, expected = asyncio.run(played(cases, plain, tokenizer))
    packed = prepare_for_generation(use_span_attention(model, ""))
    engine = EngineSampler(packed, tokenizer, Sampling(max_tokens=MAX_TOKENS))
    ours, found = asyncio.run(played(cases, engine, tokenizer))
    same = sum(found.replies.get(prompt) == tokens for prompt, tokens in expected.replies.items())
    detail = f"{ours:.0f} s against {theirs:.0f} s; {same} of {len(expected.replies)} turns equal"
    at_least("embedded engine", theirs / ours, 3, "x", detail)


if __name__ == "__main__":
    main()
