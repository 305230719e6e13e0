"""Log-probabilities of the labelled tokens of some examples, in order, from one forward pass.

One pass whatever the examples, because sharded processes must keep in step.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from reflex_factory.models.embedded.packing import mixed_precision
from reflex_factory.training.shared_prefix import merge_rows
from reflex_factory.training.tokens import IGNORED, Example


def shared_log_probs(
    model: Any, examples: list[Example], temperature: float, device: torch.device
) -> Tensor:
    batch = merge_rows([vars(example) for example in examples])
    # Rollouts of one task repeat each other, so most tokens are predicted from the same place.
    places_U, place_S = batch["logits_to_keep"].to(device).unique(return_inverse=True)
    with mixed_precision(model):
        logits_UV = model(
            input_ids=batch["input_ids"].to(device),
            position_ids=batch["position_ids"].to(device),
            logits_to_keep=places_U,
            spans=batch["spans"],
            use_cache=False,
        ).logits[0]
    log_p_UV: Tensor = (logits_UV.float() / temperature).log_softmax(-1)
    return log_p_UV[place_S, batch["labels"][0, 1:].to(device)]


def padded_log_probs(model: Any, examples: list[Example], device: torch.device) -> Tensor:
    """On the head that TRL's trainer adds to the model, which knows the temperature."""

    def padded(rows: list[list[int]], filler: int) -> Tensor:
        tensors = [torch.tensor(row) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=filler).to(device)

    labels_BL = padded([example.labels for example in examples], IGNORED)
    log_p_BL: Tensor = model(
        input_ids=padded([example.input_ids for example in examples], 0),
        attention_mask=padded([[1] * len(example.labels) for example in examples], 0),
        labels=labels_BL,
        fused_lm_head=True,
    ).log_probs
    return log_p_BL[labels_BL[:, 1:] != IGNORED]
