"""Continuous batching: each forward pass reads new prompts and extends the running replies."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from operator import eq
from typing import Any, cast

import torch
from torch import Tensor

from reflex_factory.models.embedded.attention import MOST_MASKED, attention_dtype
from reflex_factory.models.embedded.drafts import Drafter
from reflex_factory.models.embedded.prefix_cache import BLOCK, PrefixCache, block_keys
from reflex_factory.models.embedded.shared_prefixes import Branches
from reflex_factory.store.hashing import digest

PROMPT_TOKENS_PER_PASS = 512
DRAFT_TOKENS = 8
# A guess costs as much as a token, and saves only part of a pass. While the batch is small, a pass
# waits for the weights to be read, and longer odds pay.
LEAST_ODDS = 0.6
FREE_TOKENS = 24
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
    # (layer, key or value, head, token, depth): of the tokens that it shares, and of the rest.
    trunk: Tensor | None = None
    memory: Tensor = field(default_factory=lambda: torch.empty(0))

    @cached_property
    def prompt_keys(self) -> list[int]:
        """Its last token is left out, since that must be read to give the reply's first."""
        return block_keys(self.tokens[:-1])

    @property
    def shared(self) -> int:
        return 0 if self.trunk is None else self.trunk.shape[3]

    def context(self, layer: int, keys_HTD: Tensor, values_HTD: Tensor) -> tuple[Tensor, Tensor]:
        held = self.read - self.shared
        keys, values = self.memory[layer, :, :, : held + self.stop - self.start]
        keys[:, held:] = keys_HTD[:, self.start : self.stop]
        values[:, held:] = values_HTD[:, self.start : self.stop]
        return keys, values

    def choose(self, logits_V: Tensor) -> int:
        if self.temperature == 0:
            return int(logits_V.argmax())
        chances = (logits_V.float() / self.temperature).softmax(-1).double()
        if self.top_p < 1:
            ranked, order = chances.sort(descending=True)
            chances[order[1:][ranked.cumsum(-1)[:-1] >= self.top_p]] = 0
        # A race, seeded per token, so that a reply does not depend on what shares its batch.
        # Rounding seldom changes its winner, but would shift every edge of a cumulative sum.
        generator = torch.Generator(chances.device)
        generator.manual_seed(int(digest(self.seed, len(self.reply))[:15], 16))
        waits = torch.rand(len(chances), generator=generator, device=chances.device).log().neg()
        return int((chances / waits).argmax())


class Engine:
    """Append to `waiting`, then call `step` until every generation has been returned.

    The model must use span attention.
    """

    def __init__(
        self, model: Any, stop_tokens: set[int], batch_size: int, *, bfloat16: bool = True
    ) -> None:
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
        weight = model.get_input_embeddings().weight
        precision = attention_dtype(weight, heads, self._depth) if bfloat16 else weight.dtype
        self._like = weight.new_empty(0, dtype=precision)
        self._token_bytes = math.prod(self._layout) * self._depth * self._like.element_size()
        self._most_bytes = math.inf if self._like.is_cuda else RUNNING_BYTES
        self._has_trunks = not (self._like.is_cuda or getattr(config, "sliding_window", None))

    def forget_prefixes(self) -> None:
        """Cached keys are wrong once the weights have changed."""
        self._cache = PrefixCache()

    @torch.inference_mode()
    def step(self) -> list[Generation]:
        """Adds one token or more to every running reply, and returns those that ended."""
        self._admit()
        alone, *sharing = self._by_trunk()
        self._running = list(chain(alone, *sharing))
        tokens: list[int] = []
        positions: list[int] = []
        scored: list[int] = []
        odds = min(LEAST_ODDS, len(self._running) / FREE_TOKENS)
        for generation in self._running:
            room = generation.max_tokens - len(generation.reply) - 1
            generation.draft = self._drafter.draft(generation.tokens, min(DRAFT_TOKENS, room), odds)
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
            precision=self._like.dtype,
            spans=alone,
            branches=[Branches(cast("Tensor", each[0].trunk), each) for each in sharing],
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

    def _by_trunk(self) -> list[list[Generation]]:
        """Those with none come first."""
        groups: dict[int, list[Generation]] = {id(None): []}
        for generation in self._running:
            groups.setdefault(id(generation.trunk), []).append(generation)
        return list(groups.values())

    def _trunk_blocks(self, generation: Generation, cached: int) -> int:
        """What it has in common with every running reply that shares half of its cached blocks."""
        if not self._has_trunks or len(generation.tokens) - cached * BLOCK > MOST_MASKED:
            return 0
        keys = generation.prompt_keys[:cached]
        common = (sum(map(eq, keys, each.prompt_keys)) for each in self._running)
        return min((count for count in common if 2 * count >= cached), default=0)

    def _held_bytes(self) -> int:
        trunks = {id(each.trunk): each.shared * self._token_bytes for each in self._running}
        return sum(trunks.values()) + sum(each.memory.nbytes for each in self._running)

    def _admit(self) -> None:
        being_read: set[int] = set()
        budget = PROMPT_TOKENS_PER_PASS
        # Newest first: an episode's next turn then finds its earlier ones still cached.
        for generation in self.waiting[::-1]:
            if len(self._running) >= self._batch_size or budget <= 0:
                return
            held = self._held_bytes()
            if held and held + len(generation.tokens) * self._token_bytes > self._most_bytes:
                return
            keys = generation.prompt_keys
            blocks = self._cache.lookup(keys)
            missing = keys[len(blocks) :]
            # Another prompt is about to compute this prefix; it is cached one pass later.
            if missing and missing[0] in being_read:
                continue
            being_read.update(missing)
            generation.read = len(blocks) * BLOCK
            if shared := self._trunk_blocks(generation, len(blocks)):
                generation.trunk = self._cache.trunk(keys[:shared])
            self._reserve(generation)
            for index, block in enumerate(blocks[shared:]):
                generation.memory[:, :, :, index * BLOCK : (index + 1) * BLOCK] = block
            budget -= len(generation.tokens) - generation.read
            self.waiting.remove(generation)
            self._running.append(generation)

    def _reserve(self, generation: Generation) -> None:
        old = generation.memory
        held = old.shape[3] if old.numel() else 0
        if held < (own := len(generation.tokens) - generation.shared) + DRAFT_TOKENS:
            size = own + MEMORY_STEP
            generation.memory = self._like.new_empty(*self._layout, size, self._depth)
            if held:
                generation.memory[:, :, :, :held] = old

    def _advance(self, generation: Generation, token: int) -> bool:
        stopped = token in self._stop_tokens
        generation.cut_off = not stopped and len(generation.reply) + 1 >= generation.max_tokens
        ended = stopped or generation.cut_off
        if ended or not generation.reply:
            parts = [each for each in (generation.trunk, generation.memory) if each is not None]
            self._cache.store(generation.tokens, parts)
        generation.read = len(generation.tokens)
        self._drafter.observe(generation.tokens, token)
        generation.tokens.append(token)
        if not stopped:
            generation.reply.append(token)
        if ended:
            generation.trunk, generation.memory = None, torch.empty(0)
        return ended
