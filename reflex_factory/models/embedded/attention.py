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


class Span(Protocol):
    start: int
    stop: int

    def context(self, layer: int, keys_HTD: Tensor, values_HTD: Tensor) -> tuple[Tensor, Tensor]:
        """Keys and values of all the tokens that the span sees, ending with its own."""
        ...


def _attend(
    module: Any,
    query_1HTD: Tensor,
    key_1HTD: Tensor,
    value_1HTD: Tensor,
    attention_mask: None,
    *,
    spans: Sequence[Span],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **unused: Any,
) -> tuple[Tensor, None]:
    _, heads, _, depth = query_1HTD.shape
    groups = key_1HTD.shape[1]
    all_keys, all_values = key_1HTD[0], value_1HTD[0]
    outputs = []
    for span in spans:
        keys, values = span.context(module.layer_idx, all_keys, all_values)
        new, seen = span.stop - span.start, keys.shape[1]
        mask = None
        if new > 1 or sliding_window:
            mask = torch.ones(new, seen, dtype=torch.bool, device=keys.device).tril(seen - new)
            if sliding_window:
                mask = mask.triu(seen - new - sliding_window + 1)
            mask = mask.repeat(heads // groups, 1)
        # Heads that share keys become extra queries, so the keys are read once.
        queries = query_1HTD[:, :, span.start : span.stop].reshape(1, groups, -1, depth)
        output = scaled_dot_product_attention(
            queries, keys[None], values[None], mask, scale=scaling
        )
        outputs.append(output.reshape(1, heads, new, -1))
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
