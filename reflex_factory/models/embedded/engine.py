"""Continuous batching: each forward pass reads new prompts and extends the running replies."""

import math
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from reflex_factory.models.embedded.drafts import Drafter
from reflex_factory.models.embedded.prefix_cache import BLOCK, PrefixCache, block_keys
from reflex_factory.store.hashing import unit

PROMPT_TOKENS_PER_PASS = 512
DRAFT_TOKENS = 5
MEMORY_STEP = 64
# For the keys and values of all running replies on a CPU. Long prompts make the batch smaller.
RUNNING_BYTES = 3 << 29


@dataclass(eq=False)
class Generation:
    """One reply in the making. It is also the attention span of its unread tokens."""

    tokens: list[int]
    max_tokens: int
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int = 0
    reply: list[int] = field(default_factory=list)
    draft: list[int] = field(default_factory=list)
    cut_off: bool = False
    read: int = 0
    start: int = 0
    stop: int = 0
    # (layer, key or value, head, token, depth)
    memory: Tensor = field(default_factory=lambda: torch.empty(0))

    def context(self, layer: int, keys_HTD: Tensor, values_HTD: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = self.memory[layer, :, :, : self.read + self.stop - self.start]
        keys[:, self.read :] = keys_HTD[:, self.start : self.stop]
        values[:, self.read :] = values_HTD[:, self.start : self.stop]
        return keys, values

    def choose(self, logits_V: Tensor) -> int:
        if self.temperature == 0:
            return int(logits_V.argmax())
        chances = (logits_V.float() / self.temperature).softmax(-1).double()
        if self.top_p < 1:
            ranked, order = chances.sort(descending=True)
            chances[order[1:][ranked.cumsum(-1)[:-1] >= self.top_p]] = 0
        # Seeded per token, so that a reply does not depend on what shares its batch.
        edges = chances.cumsum(-1)
        point = unit(self.seed, len(self.reply)) * edges[-1]
        return int(torch.searchsorted(edges[:-1], point, right=True))


class Engine:
    """Append to `waiting`, then call `step` until every generation has been returned.

    The model must use span attention.
    """

    def __init__(self, model: Any, stop_tokens: set[int], batch_size: int) -> None:
        self._model = model
        self._stop_tokens = stop_tokens
        self._batch_size = batch_size
        self._cache = PrefixCache()
        self._drafter = Drafter()
        self._running: list[Generation] = []
        self.waiting: list[Generation] = []
        self.tokens_read = 0
        config = model.config.get_text_config()
        heads = config.num_attention_heads
        self._layout = (config.num_hidden_layers, 2, getattr(config, "num_key_value_heads", heads))
        self._depth = getattr(config, "head_dim", None) or config.hidden_size // heads
        self._like = model.get_input_embeddings().weight
        self._token_bytes = math.prod(self._layout) * self._depth * self._like.element_size()
        self._most_bytes = math.inf if self._like.is_cuda else RUNNING_BYTES

    def forget_prefixes(self) -> None:
        """Cached keys are wrong once the weights have changed."""
        self._cache = PrefixCache()

    @torch.inference_mode()
    def step(self) -> list[Generation]:
        """Adds one token or more to every running reply, and returns those that ended."""
        self._admit()
        tokens: list[int] = []
        positions: list[int] = []
        scored: list[int] = []
        for generation in self._running:
            room = generation.max_tokens - len(generation.reply) - 1
            generation.draft = self._drafter.draft(generation.tokens, min(DRAFT_TOKENS, room))
            self._reserve(generation)
            unread = generation.tokens[generation.read :] + generation.draft
            generation.start, generation.stop = len(tokens), len(tokens) + len(unread)
            tokens += unread
            positions += range(generation.read, generation.read + len(unread))
            scored += range(generation.stop - len(generation.draft) - 1, generation.stop)
        self.tokens_read += len(tokens)
        device = self._like.device
        logits_SV = self._model(
            input_ids=torch.tensor([tokens], device=device),
            position_ids=torch.tensor([positions], device=device),
            logits_to_keep=torch.tensor(scored, device=device),
            use_cache=False,
            spans=self._running,
        ).logits[0]
        shares = logits_SV.split([len(generation.draft) + 1 for generation in self._running])
        ended = []
        for generation, logits_DV in zip(self._running, shares, strict=True):
            for logits_V, guess in zip(logits_DV, [*generation.draft, None], strict=True):
                token = generation.choose(logits_V)
                if self._advance(generation, token):
                    ended.append(generation)
                    break
                if token != guess:
                    break
        self._running = [generation for generation in self._running if generation not in ended]
        return ended

    def _admit(self) -> None:
        being_read: set[int] = set()
        budget = PROMPT_TOKENS_PER_PASS
        # Newest first: an episode's next turn then finds its earlier ones still cached.
        for generation in self.waiting[::-1]:
            if len(self._running) >= self._batch_size or budget <= 0:
                return
            held = sum(each.memory.nbytes for each in self._running)
            if held and held + len(generation.tokens) * self._token_bytes > self._most_bytes:
                return
            keys = block_keys(generation.tokens[:-1])
            blocks = self._cache.lookup(keys)
            missing = keys[len(blocks) :]
            # Another prompt is about to compute this prefix; it is cached one pass later.
            if missing and missing[0] in being_read:
                continue
            being_read.update(missing)
            generation.read = len(blocks) * BLOCK
            self._reserve(generation)
            for index, block in enumerate(blocks):
                generation.memory[:, :, :, index * BLOCK : (index + 1) * BLOCK] = block
            budget -= len(generation.tokens) - generation.read
            self.waiting.remove(generation)
            self._running.append(generation)

    def _reserve(self, generation: Generation) -> None:
        old = generation.memory
        held = old.shape[3] if old.numel() else 0
        if held < len(generation.tokens) + DRAFT_TOKENS:
            size = len(generation.tokens) + MEMORY_STEP
            generation.memory = self._like.new_empty(*self._layout, size, self._depth)
            if held:
                generation.memory[:, :, :, :held] = old

    def _advance(self, generation: Generation, token: int) -> bool:
        stopped = token in self._stop_tokens
        generation.cut_off = not stopped and len(generation.reply) + 1 >= generation.max_tokens
        ended = stopped or generation.cut_off
        if ended or not generation.reply:
            self._cache.store(generation.tokens, generation.memory)
        generation.read = len(generation.tokens)
        self._drafter.observe(generation.tokens, token)
        generation.tokens.append(token)
        if not stopped:
            generation.reply.append(token)
        if ended:
            generation.memory = torch.empty(0)
        return ended
