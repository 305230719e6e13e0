"""Computes the tokens that a batch's rows share only once, with the same loss and gradient.

Most of a row is its environment's tool list, so this saves most of the work on short tasks.
"""

import random
from collections import defaultdict
from dataclasses import dataclass
from math import ceil
from typing import Any

import torch
from torch import Tensor
from trl import SFTTrainer  # type: ignore[attr-defined]

from reflex_factory.models.embedded.packing import mixed_precision
from reflex_factory.training.tokens import IGNORED


@dataclass(frozen=True)
class _Branch:
    """The attention span of the tokens that one row adds. `path` indexes all the row's tokens."""

    start: int
    stop: int
    path: Tensor

    def context(self, layer: int, keys_HTD: Tensor, values_HTD: Tensor) -> tuple[Tensor, Tensor]:
        path = self.path.to(keys_HTD.device)
        return keys_HTD.index_select(1, path), values_HTD.index_select(1, path)


def merge_rows(rows: list[dict[str, list[int]]]) -> dict[str, Any]:
    """Lay a batch out as a prefix tree of tokens, flattened into one sequence."""
    nodes: dict[tuple[int, int], int] = {}
    tokens: list[int] = []
    positions: list[int] = []
    branches, predictors, targets = [], [], []
    for row in rows:
        start = len(tokens)
        path: list[int] = []
        for position, (token, label) in enumerate(
            zip(row["input_ids"], row["labels"], strict=True)
        ):
            parent = path[-1] if path else -1
            if (parent, token) not in nodes:
                nodes[parent, token] = len(tokens)
                tokens.append(token)
                positions.append(position)
            path.append(nodes[parent, token])
            if label != IGNORED:
                predictors.append(parent)
                targets.append(label)
        if len(tokens) > start:
            branches.append(_Branch(start, len(tokens), torch.tensor(path)))
    return {
        "input_ids": torch.tensor([tokens]),
        "position_ids": torch.tensor([positions]),
        "logits_to_keep": torch.tensor(predictors),
        "spans": branches,
        # The trainer leaves a row's first label out of its count of trained tokens.
        "labels": torch.tensor([[IGNORED, *targets]]),
    }


def merged_log_probs(
    model: Any, batch: dict[str, Any], targets_S: Tensor, temperature: float = 1.0
) -> Tensor:
    """Return the log-probabilities of `targets_S` in a batch that `merge_rows` made."""
    # Rows of one task repeat each other, so many tokens are predicted from the same place.
    places_U, place_S = batch["logits_to_keep"].to(targets_S.device).unique(return_inverse=True)
    with mixed_precision(model):
        logits_UV = model(
            input_ids=batch["input_ids"].to(targets_S.device),
            position_ids=batch["position_ids"].to(targets_S.device),
            logits_to_keep=places_U,
            spans=batch["spans"],
            use_cache=False,
        ).logits[0]
    if temperature != 1:
        logits_UV = logits_UV.float() / temperature
    log_p_UV: Tensor = logits_UV.log_softmax(-1, dtype=torch.float32)
    return log_p_UV[place_S, targets_S]


def shared_batches(
    env_ids: list[str], siblings: list[str], batch_size: int, epochs: int, seed: int
) -> list[list[int]]:
    """Return the batches of row indices for all epochs, in shuffled order.

    So that its rows share a prefix, a batch is of one environment, and a sibling set is never
    split. An environment's batches are as even as that allows.
    """
    generator = random.Random(seed)
    ordered: list[list[int]] = []
    for _ in range(epochs):
        groups: dict[str, dict[str | int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index in generator.sample(range(len(env_ids)), len(env_ids)):
            groups[env_ids[index]][siblings[index] or index].append(index)
        batches = [
            batch for sets in groups.values() for batch in _dealt(list(sets.values()), batch_size)
        ]
        ordered += generator.sample(batches, len(batches))
    return ordered


def _dealt(sets: list[list[int]], batch_size: int) -> list[list[int]]:
    """Deal whole sets of rows into batches that have at most `batch_size` rows on average."""
    count = min(len(sets), ceil(sum(map(len, sets)) / batch_size))
    batches: list[list[int]] = [[] for _ in range(count)]
    for rows in sorted(sets, key=len, reverse=True):
        min(batches, key=len).extend(rows)
    return batches


class SharedPrefixTrainer(SFTTrainer):
    """An SFT trainer for batches that `merge_rows` made."""

    def compute_loss(
        self,
        model: Any,
        inputs: dict[str, Any],
        return_outputs: bool = False,
        num_items_in_batch: Any = None,
    ) -> Tensor:
        targets_S = inputs.pop("labels")[0, 1:]
        total = -merged_log_probs(model, inputs, targets_S).sum()
        if num_items_in_batch is None:
            return total / len(targets_S)
        # The count covers every process, whose gradients are then averaged.
        processes = self.accelerator.num_processes if self.args.average_tokens_across_devices else 1
        loss: Tensor = total * processes / num_items_in_batch
        return loss
