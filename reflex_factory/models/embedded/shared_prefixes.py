"""Attention for replies whose prompts begin alike, above all with the same tool list.

The keys of that trunk are held once, and read once for all of their queries. Each reply attends to
its own tokens apart, and the two parts are joined by the weight that softmax gives each.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from reflex_factory.models.embedded.attention import Span, gains_from_products

# Unlike the public function it also returns the log of softmax's denominator. It has no GPU form.
_attention = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu


def _attend_to_trunk(
    queries_HTD: Tensor, keys_HTD: Tensor, values_HTD: Tensor, scale: float
) -> tuple[Tensor, Tensor]:
    if not gains_from_products(keys_HTD):
        attended, weight = _attention(
            queries_HTD[None], keys_HTD[None], values_HTD[None], scale=scale
        )
        return attended, weight
    shares = (scores := (queries_HTD * scale) @ keys_HTD.mT).softmax(-1)
    return shares @ values_HTD, scores.amax(-1).float() - shares.amax(-1).float().log()


@dataclass
class Branches:
    """Spans that lie side by side in one pass. Their own contexts begin where the trunk ends."""

    # (layer, key or value, head, token, depth)
    trunk: Tensor
    spans: Sequence[Span]
    _masks: dict[int, Tensor] = field(default_factory=dict)

    def _mask(self, span: Span, keys_HTD: Tensor, sharing: int) -> Tensor | None:
        new, seen = span.stop - span.start, keys_HTD.shape[1]
        if new > 1 and span.start not in self._masks:
            hidden = keys_HTD.new_full((new, seen), -torch.inf).triu(seen - new + 1)
            self._masks[span.start] = hidden.repeat_interleave(sharing, 0)
        return self._masks.get(span.start)

    def attend(
        self,
        layer: int,
        query_HTD: Tensor,
        keys_HTD: Tensor,
        values_HTD: Tensor,
        scale: float,
    ) -> Tensor:
        (heads, _, depth), groups = query_HTD.shape, len(keys_HTD)
        sharing, start, stop = heads // groups, self.spans[0].start, self.spans[-1].stop
        # Heads that share keys become extra queries, token by token.
        queries = query_HTD[:, start:stop].reshape(groups, sharing, -1, depth).transpose(1, 2)
        queries = queries.reshape(1, groups, -1, depth)
        sizes = [(span.stop - span.start) * sharing for span in self.spans]
        parts = []
        for span, own_queries in zip(self.spans, torch.split(queries, sizes, 2), strict=True):
            keys, values = span.context(layer, keys_HTD, values_HTD)
            mask = self._mask(span, keys, sharing)
            parts.append(
                _attention(own_queries, keys[None], values[None], attn_mask=mask, scale=scale)
            )
        own, own_weight = (torch.cat(each, 2) for each in zip(*parts, strict=True))
        trunk_keys, trunk_values = self.trunk[layer]
        shared, shared_weight = _attend_to_trunk(queries[0], trunk_keys, trunk_values, scale)
        own_share = (own_weight - shared_weight).sigmoid().to(own.dtype)
        joined = shared.lerp(own, own_share[..., None])
        return (
            joined.reshape(groups, -1, sharing, depth).transpose(1, 2).reshape(1, heads, -1, depth)
        )
