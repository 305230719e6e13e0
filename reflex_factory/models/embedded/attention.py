"""Attention over many sequences laid end to end, with no padding.

The linear layers see one long row. Each span of that row attends to its own context, which
the caller supplies: cached keys in generation, and a prefix shared between rows in training.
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
MOST_MASKED = 1024
# Plain products are taken for so many queries at once, whose scores then fit the processor's cache.
MOST_SCORED = 160


class Span(Protocol):
    start: int
    stop: int

    def context(self, layer: int, keys_HTD: Tensor, values_HTD: Tensor) -> tuple[Tensor, Tensor]:
        """Keys and values of all the tokens that the span sees, ending with its own."""
        ...


def attention_dtype(like: Tensor, heads: int, depth: int) -> torch.dtype:
    return product_dtype(like, (heads * depth) ** 2)


def gains_from_products(keys_HTD: Tensor) -> bool:
    """On a CPU, torch's fused attention takes over twice as long as two products in bfloat16."""
    return keys_HTD.is_cpu and keys_HTD.dtype == torch.bfloat16


def _mask(new: int, seen: int, window: int | None, sharing: int, like: Tensor) -> Tensor | None:
    if new == 1 and not window:
        return None
    # Built as the kernel takes it: one of booleans would be converted, in every layer.
    mask = like.new_zeros(sharing, new, seen)
    mask[:, :, seen - new :] = like.new_full((new, new), -torch.inf).triu(1)
    if window:
        mask += like.new_full((new, seen), -torch.inf).tril(seen - new - window)
    return mask.view(-1, seen)


def _attend_within(
    query_1HTD: Tensor,
    keys_HTD: Tensor,
    values_HTD: Tensor,
    scale: float,
    window: int | None,
) -> Tensor:
    _, heads, new, depth = query_1HTD.shape
    groups, seen, _ = keys_HTD.shape
    sharing = heads // groups
    by_products = new > 1 and gains_from_products(keys_HTD)
    if new == seen and not window and not by_products:
        # With no mask of ours, the kernel skips the half that is hidden.
        keys, values = (each.repeat_interleave(sharing, 0)[None] for each in (keys_HTD, values_HTD))
        return scaled_dot_product_attention(query_1HTD, keys, values, is_causal=True, scale=scale)
    if new > (MOST_SCORED if by_products else MOST_MASKED):
        # A mask grows with the square of a prompt, so the newest queries are taken apart.
        half, earlier = new // 2, slice(seen - new + new // 2)
        first = (query_1HTD[:, :, :half], keys_HTD[:, earlier], values_HTD[:, earlier])
        second = (query_1HTD[:, :, half:], keys_HTD, values_HTD)
        return torch.cat([_attend_within(*each, scale, window) for each in (first, second)], 2)
    # Heads that share keys become extra queries, so the keys are read once.
    queries = query_1HTD.reshape(groups, -1, depth)
    mask = _mask(new, seen, window, sharing, keys_HTD)
    if by_products and mask is not None:
        attended = torch.baddbmm(mask, queries * scale, keys_HTD.mT).softmax(-1) @ values_HTD
    else:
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
    spans: Sequence[Span],
    # Those that follow the plain spans in the row. See trunks.py.
    branches: Sequence[Any] = (),
    precision: torch.dtype | None = None,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **unused: Any,
) -> tuple[Tensor, None]:
    _, heads, _, depth = query_1HTD.shape
    given, dtype = query_1HTD.dtype, precision or attention_dtype(query_1HTD, heads, depth)
    query_1HTD, all_keys, all_values = (
        each.to(dtype) for each in (query_1HTD, *key_1HTD, *value_1HTD)
    )
    scaling = scaling or depth**-0.5

    def within(span: Span) -> Tensor:
        keys, values = span.context(module.layer_idx, all_keys, all_values)
        own = query_1HTD[:, :, span.start : span.stop]
        return _attend_within(own, keys, values, scaling, sliding_window)

    # Kept for the backward pass, the scores would be half of training's memory.
    recomputed = query_1HTD.requires_grad and gains_from_products(all_keys)
    outputs = [
        checkpoint(within, span, use_reentrant=False) if recomputed else within(span)
        for span in spans
    ]
    outputs += (
        each.attend(module.layer_idx, query_1HTD[0], all_keys, all_values, scaling)
        for each in branches
    )
    return torch.cat(outputs, dim=2).transpose(1, 2).to(given), None


AttentionInterface.register(SPAN_ATTENTION, _attend)


def use_span_attention(model: Any, cure: str) -> Any:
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
