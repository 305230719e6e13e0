"""Keys and values of token prefixes, shared between episodes and between turns."""

from collections import OrderedDict
from itertools import takewhile
from weakref import WeakValueDictionary

import torch
from torch import Tensor

BLOCK = 8
CAPACITY_BYTES = 1 << 30


def block_keys(tokens: list[int]) -> list[int]:
    """One key per whole block, standing for that block and all that precedes it."""
    keys, key = [], 0
    for start in range(0, len(tokens) - BLOCK + 1, BLOCK):
        key = hash((key, *tokens[start : start + BLOCK]))
        keys.append(key)
    return keys


class PrefixCache:
    """Tensors are (layer, key or value, head, token, depth)."""

    def __init__(self) -> None:
        self._blocks: OrderedDict[int, Tensor] = OrderedDict()
        self._trunks: WeakValueDictionary[int, Tensor] = WeakValueDictionary()

    def lookup(self, keys: list[int]) -> list[Tensor]:
        return [self._blocks[key] for key in takewhile(lambda key: key in self._blocks, keys)]

    def trunk(self, keys: list[int]) -> Tensor:
        """Cached blocks as one tensor, which lasts for as long as some reply uses it."""
        if (trunk := self._trunks.get(keys[-1])) is None:
            trunk = self._trunks[keys[-1]] = torch.cat(self.lookup(keys), 3)
        return trunk

    def store(self, tokens: list[int], parts: list[Tensor]) -> None:
        """`parts` hold the tokens between them, and each but the last is of whole blocks."""
        blocks = [block for part in parts for block in torch.split(part, BLOCK, 3)]
        # Last block first, so that a prefix is evicted only after all that extends it.
        for index, key in reversed(list(enumerate(block_keys(tokens)))):
            if key not in self._blocks:
                self._blocks[key] = blocks[index].clone()
            self._blocks.move_to_end(key)
        while len(self._blocks) * blocks[0].nbytes > CAPACITY_BYTES:
            self._blocks.popitem(last=False)
