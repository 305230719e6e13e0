"""Caches the attention keys and values of token prefixes, between episodes and between turns."""

from collections import OrderedDict
from itertools import takewhile
from weakref import WeakValueDictionary

import torch
from torch import Tensor

# The tokens in one block, which is the unit that is cached.
BLOCK = 8
CAPACITY_BYTES = 1 << 30


def block_keys(tokens: list[int]) -> list[int]:
    """Return a hash for each whole block of tokens, which covers all earlier blocks too."""
    keys, key = [], 0
    for start in range(0, len(tokens) - BLOCK + 1, BLOCK):
        key = hash((key, *tokens[start : start + BLOCK]))
        keys.append(key)
    return keys


class PrefixCache:
    """A least-recently-used cache of blocks, shaped (layer, key or value, head, token, depth)."""

    def __init__(self) -> None:
        self._blocks: OrderedDict[int, Tensor] = OrderedDict()
        self._joined_prefixes: WeakValueDictionary[int, Tensor] = WeakValueDictionary()

    def lookup(self, keys: list[int]) -> list[Tensor]:
        """Return the cached blocks for `keys`, up to the first that is missing."""
        return [self._blocks[key] for key in takewhile(lambda key: key in self._blocks, keys)]

    def joined_prefix(self, keys: list[int]) -> Tensor:
        """Return cached blocks as one tensor, which is shared for as long as some reply uses it."""
        if (prefix := self._joined_prefixes.get(keys[-1])) is None:
            prefix = self._joined_prefixes[keys[-1]] = torch.cat(self.lookup(keys), 3)
        return prefix

    def store(self, tokens: list[int], parts: list[Tensor]) -> None:
        """Cache the whole blocks of `tokens`, and evict the oldest blocks if the cache is full.

        `parts`, laid end to end, hold the tokens' keys and values. Every part but the last must
        consist of whole blocks.
        """
        blocks = [block for part in parts for block in torch.split(part, BLOCK, 3)]
        # Last block first, so that a prefix is evicted only after all that extends it.
        for index, key in reversed(list(enumerate(block_keys(tokens)))):
            if key not in self._blocks:
                self._blocks[key] = blocks[index].clone()
            self._blocks.move_to_end(key)
        while len(self._blocks) * blocks[0].nbytes > CAPACITY_BYTES:
            self._blocks.popitem(last=False)
