"""Computes the log-probabilities of some examples' labelled tokens, in order.

It always takes exactly one forward pass, because sharded processes must keep in step.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from reflex_factory.training.shared_prefix import merge_rows, merged_log_probs
from reflex_factory.training.tokens import IGNORED, Example


def shared_log_probs(
    model: Any, examples: list[Example], temperature: float, device: torch.device
) -> Tensor:
    """Return the log-probabilities, computing the tokens that examples share only once."""
    batch = merge_rows([vars(example) for example in examples])
    return merged_log_probs(model, batch, batch["labels"][0, 1:].to(device), temperature)


def padded_log_probs(model: Any, examples: list[Example], device: torch.device) -> Tensor:
    """Return the log-probabilities from an ordinary padded batch.

    It uses the output head that TRL's trainer adds to the model, which applies the temperature.
    """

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
