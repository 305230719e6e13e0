"""Attention over many sequences laid end to end, with no padding.

The linear layers see one long row. Each span of that row attends to its own context, which
the caller supplies: cached keys in generation, and a prefix shared between rows in training.

Shapes: H heads, T tokens, D the depth of a head.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.utils.checkpoint import checkpoint
from transformers import AttentionInterface

from reflex_factory.models.embedded.packing import product_dtype
from reflex_factory.schemas.errors import FactoryError

SPAN_ATTENTION = "reflex_spans"
# The most queries that one mask covers.
MOST_MASKED = 1024
# The most queries in one plain matrix product, so that their scores fit the processor's cache.
MOST_SCORED = 160


class AttentionSpan(Protocol):
    """The tokens from `start` to `stop` in the row, which belong to one sequence."""

    start: int
    stop: int

    def context(self, layer: int, keys_HTD: Tensor, values_HTD: Tensor) -> tuple[Tensor, Tensor]:
        """Return the keys and values of all the tokens that the span sees, ending with its own."""
        ...


def attention_dtype(like: Tensor, heads: int, depth: int) -> torch.dtype:
    """Return the precision in which to compute attention for a model of this width."""
    return product_dtype(like, (heads * depth) ** 2)


def prefers_plain_products(keys_HTD: Tensor) -> bool:
    """Return whether two matrix products beat torch's fused attention for these keys.

    In bfloat16 on a CPU, the fused kernel takes over twice as long.
    """
    return keys_HTD.is_cpu and keys_HTD.dtype == torch.bfloat16


def causal_mask(new: int, seen: int, like: Tensor, window: int | None = None) -> Tensor:
    """Return the additive attention mask of the last `new` tokens among `seen`, as (new, seen).

    It hides later tokens, and those beyond a sliding window. It has the type and device of `like`,
    since the kernel would convert a boolean mask in every layer.
    """
    mask = like.new_zeros(new, seen)
    mask[:, seen - new :] = like.new_full((new, new), -torch.inf).triu(1)
    if window:
        mask += like.new_full((new, seen), -torch.inf).tril(seen - new - window)
    return mask


def _attend_within(
    query_1HTD: Tensor,
    keys_HTD: Tensor,
    values_HTD: Tensor,
    scale: float,
    window: int | None,
) -> Tensor:
    """Compute causal attention for one span, whose queries are the last of the keys' tokens."""
    _, heads, new, depth = query_1HTD.shape
    groups, seen, _ = keys_HTD.shape
    heads_per_key = heads // groups
    by_products = new > 1 and prefers_plain_products(keys_HTD)
    if new == seen and not window and not by_products:
        # With no mask of ours, the kernel skips the half that is hidden.
        keys, values = (
            part.repeat_interleave(heads_per_key, 0)[None] for part in (keys_HTD, values_HTD)
        )
        return scaled_dot_product_attention(query_1HTD, keys, values, is_causal=True, scale=scale)
    if new > (MOST_SCORED if by_products else MOST_MASKED):
        # A mask grows with the square of a prompt, so split the queries in two halves.
        half, earlier = new // 2, slice(seen - new + new // 2)
        first = (query_1HTD[:, :, :half], keys_HTD[:, earlier], values_HTD[:, earlier])
        second = (query_1HTD[:, :, half:], keys_HTD, values_HTD)
        return torch.cat([_attend_within(*part, scale, window) for part in (first, second)], 2)
    # Heads that share keys become extra queries, so the keys are read once.
    queries = query_1HTD.reshape(groups, -1, depth)
    if by_products:
        scores = torch.bmm(queries * scale, keys_HTD.mT)
        # Only the last columns can be hidden. Adding to them changes no gradient, so autograd is
        # not told of it, and makes no copy.
        masked = seen if window else new
        hidden = causal_mask(new, masked, scores, window)
        scores.detach().view(heads, new, seen)[..., -masked:] += hidden
        attended = scores.softmax(-1) @ values_HTD
    else:
        is_masked = new > 1 or window
        mask = (
            causal_mask(new, seen, keys_HTD, window).repeat(heads_per_key, 1) if is_masked else None
        )
        attended = scaled_dot_product_attention(
            queries[None], keys_HTD[None], values_HTD[None], mask, scale=scale
        )
    return attended.reshape(1, heads, new, -1)


def _attend(
    module: Any,
    query_1HTD: Tensor,
    key_1HTD: Tensor,
    value_1HTD: Tensor,
    attention_mask: None,
    *,
    spans: Sequence[AttentionSpan],
    # These follow the plain spans in the row. See PrefixGroup in shared_prefixes.py.
    prefix_groups: Sequence[Any] = (),
    precision: torch.dtype | None = None,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **unused: Any,
) -> tuple[Tensor, None]:
    """Compute one layer's attention for every span. transformers calls this in place of its own."""
    _, heads, _, depth = query_1HTD.shape
    given, dtype = query_1HTD.dtype, precision or attention_dtype(query_1HTD, heads, depth)
    query_1HTD, all_keys, all_values = (
        tensor.to(dtype) for tensor in (query_1HTD, *key_1HTD, *value_1HTD)
    )
    scaling = scaling or depth**-0.5

    def within(span: AttentionSpan) -> Tensor:
        keys, values = span.context(module.layer_idx, all_keys, all_values)
        own = query_1HTD[:, :, span.start : span.stop]
        return _attend_within(own, keys, values, scaling, sliding_window)

    # Recompute attention in the backward pass: kept, the spans' scores or their copies of the keys
    # would be half of training's memory. A CPU's fused kernel keeps less, and is slow to repeat.
    recomputed = query_1HTD.requires_grad and (all_keys.is_cuda or prefers_plain_products(all_keys))
    outputs = [
        checkpoint(within, span, use_reentrant=False) if recomputed else within(span)
        for span in spans
    ]
    outputs += (
        group.attend(module.layer_idx, query_1HTD[0], all_keys, all_values, scaling)
        for group in prefix_groups
    )
    return torch.cat(outputs, dim=2).transpose(1, 2).to(given), None


AttentionInterface.register(SPAN_ATTENTION, _attend)


def use_span_attention(model: Any, cure: str) -> Any:
    """Switch a model to span attention, and return it.

    Raises FactoryError, ending in the advice `cure`, if the model's attention is not the plain
    kind.
    """
    config = model.config.get_text_config()
    layers = set(getattr(config, "layer_types", None) or [])
    plain = layers <= {"attention", "full_attention", "sliding_attention"}
    altered = getattr(config, "attn_logit_softcapping", None) or any(
        hasattr(module, "sinks") for module in model.modules()
    )
    if altered or not plain or not model.is_backend_compatible():
        raise FactoryError(f"{config.model_type} models do not use plain attention. {cure}")
    model.set_attn_implementation(SPAN_ATTENTION)
    return model
