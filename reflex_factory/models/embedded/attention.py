"""Attention over many sequences laid end to end, with no padding.

The linear layers see one long row. Each span of that row attends to its own context, which
the caller supplies: cached keys in generation, and a prefix shared between rows in training.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from reflex_factory.schemas.errors import FactoryError

SPAN_ATTENTION = "reflex_spans"
MOST_MASKED = 1024


class Span(Protocol):
    start: int
    stop: int

    def context(self, layer: int, keys_HTD: Tensor, values_HTD: Tensor) -> tuple[Tensor, Tensor]:
        """Keys and values of all the tokens that the span sees, ending with its own."""
        ...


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
    scale: float | None,
    window: int | None,
) -> Tensor:
    _, heads, new, depth = query_1HTD.shape
    groups, seen, _ = keys_HTD.shape
    sharing = heads // groups
    if new == seen and not window:
        # With no mask of ours, the kernel skips the half that is hidden.
        keys, values = (each.repeat_interleave(sharing, 0)[None] for each in (keys_HTD, values_HTD))
        return scaled_dot_product_attention(query_1HTD, keys, values, is_causal=True, scale=scale)
    if new > MOST_MASKED:
        # A mask grows with the square of a prompt, so the newest queries are taken apart.
        half, earlier = new // 2, slice(seen - new + new // 2)
        first = (query_1HTD[:, :, :half], keys_HTD[:, earlier], values_HTD[:, earlier])
        second = (query_1HTD[:, :, half:], keys_HTD, values_HTD)
        return torch.cat([_attend_within(*each, scale, window) for each in (first, second)], 2)
    # Heads that share keys become extra queries, so the keys are read once.
    return scaled_dot_product_attention(
        query_1HTD.reshape(1, groups, -1, depth),
        keys_HTD[None],
        values_HTD[None],
        _mask(new, seen, window, sharing, keys_HTD),
        scale=scale,
    ).reshape(1, heads, new, -1)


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
    scaling: float | None = None,
    sliding_window: int | None = None,
    **unused: Any,
) -> tuple[Tensor, None]:
    all_keys, all_values = key_1HTD[0], value_1HTD[0]
    outputs = [
        _attend_within(
            query_1HTD[:, :, span.start : span.stop],
            *span.context(module.layer_idx, all_keys, all_values),
            scaling,
            sliding_window,
        )
        for span in spans
    ]
    outputs += (
        each.attend(module.layer_idx, query_1HTD[0], all_keys, all_values, scaling)
        for each in branches
    )
    return torch.cat(outputs, dim=2).transpose(1, 2), None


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
