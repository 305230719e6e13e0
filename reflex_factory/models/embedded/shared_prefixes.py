"""Computes attention for replies whose prompts share a prefix, such as the same tool list.

This is cascade attention. The prefix's keys are held once, and read once for all of the queries.
Each reply attends to its own tokens separately, and the two results are weighted by their softmax
denominators.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from reflex_factory.models.embedded.attention import (
    AttentionSpan,
    causal_mask,
    prefers_plain_products,
)

# Unlike the public function, this also returns the log-sum-exp of the scores. It is for CPUs only.
_attention = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu


def _attend_to_prefix(
    queries_HTD: Tensor, keys_HTD: Tensor, values_HTD: Tensor, scale: float
) -> tuple[Tensor, Tensor]:
    """Return unmasked attention over the prefix, and the log-sum-exp of its scores."""
    if not prefers_plain_products(keys_HTD):
        attended, log_sum = _attention(
            queries_HTD[None], keys_HTD[None], values_HTD[None], scale=scale
        )
        return attended, log_sum
    shares = (scores := (queries_HTD * scale) @ keys_HTD.mT).softmax(-1)
    return shares @ values_HTD, scores.amax(-1).float() - shares.amax(-1).float().log()


@dataclass
class PrefixGroup:
    """Adjacent spans of one forward pass that share a prefix.

    Each span's own context begins where the prefix ends.
    """

    # The prefix's keys and values, as (layer, key or value, head, token, depth).
    prefix: Tensor
    spans: Sequence[AttentionSpan]
    _masks: dict[int, Tensor] = field(default_factory=dict)

    def _mask(self, span: AttentionSpan, keys_HTD: Tensor, heads_per_key: int) -> Tensor | None:
        """Return a span's causal mask, which all layers reuse, or None for a single token."""
        new, seen = span.stop - span.start, keys_HTD.shape[1]
        if new > 1 and span.start not in self._masks:
            self._masks[span.start] = causal_mask(new, seen, keys_HTD).repeat_interleave(
                heads_per_key, 0
            )
        return self._masks.get(span.start)

    def attend(
        self,
        layer: int,
        query_HTD: Tensor,
        keys_HTD: Tensor,
        values_HTD: Tensor,
        scale: float,
    ) -> Tensor:
        """Compute one layer's attention for all of the group's spans."""
        (heads, _, depth), groups = query_HTD.shape, len(keys_HTD)
        heads_per_key, start, stop = heads // groups, self.spans[0].start, self.spans[-1].stop
        # Heads that share keys become extra queries, token by token.
        queries = query_HTD[:, start:stop].reshape(groups, heads_per_key, -1, depth).transpose(1, 2)
        queries = queries.reshape(1, groups, -1, depth)
        sizes = [(span.stop - span.start) * heads_per_key for span in self.spans]
        parts = []
        for span, own_queries in zip(self.spans, torch.split(queries, sizes, 2), strict=True):
            keys, values = span.context(layer, keys_HTD, values_HTD)
            mask = self._mask(span, keys, heads_per_key)
            parts.append(
                _attention(own_queries, keys[None], values[None], attn_mask=mask, scale=scale)
            )
        own, own_log_sum = (torch.cat(pieces, 2) for pieces in zip(*parts, strict=True))
        prefix_keys, prefix_values = self.prefix[layer]
        shared, shared_log_sum = _attend_to_prefix(queries[0], prefix_keys, prefix_values, scale)
        own_share = (own_log_sum - shared_log_sum).sigmoid().to(own.dtype)
        joined = shared.lerp(own, own_share[..., None])
        return (
            joined.reshape(groups, -1, heads_per_key, depth)
            .transpose(1, 2)
            .reshape(1, heads, -1, depth)
        )
