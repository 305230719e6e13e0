"""Computes the ORPO objective. Shapes: T tasks, G rollouts of each, S sampled tokens."""

from dataclasses import dataclass

import torch
from torch import Tensor

from reflex_factory.training.recipes import Recipe


def advantages(rewards_TG: Tensor, faulted_TG: Tensor, recipe: Recipe) -> Tensor:
    """Return each rollout's normalised reward. A NaN reward is left out, and gets 0."""
    if recipe.normalise_over == "variant":
        # Otherwise a faulted rollout would be blamed for its fault.
        faulted = _normalised(rewards_TG.where(faulted_TG, torch.nan), 1)
        return faulted + _normalised(rewards_TG.where(~faulted_TG, torch.nan), 1)
    return _normalised(rewards_TG, 1 if recipe.normalise_over == "group" else (0, 1))


def _normalised(rewards_TG: Tensor, over: int | tuple[int, int]) -> Tensor:
    """Subtract the mean and divide by the standard deviation, along the dimensions `over`."""
    centred_TG = (rewards_TG - rewards_TG.nanmean(over, keepdim=True)).nan_to_num()
    others = ((~rewards_TG.isnan()).sum(over, keepdim=True) - 1).clamp(min=1)
    spread = (centred_TG.square().sum(over, keepdim=True) / others).sqrt()
    return centred_TG / (spread + 1e-6)


def token_weights(tokens_TG: Tensor, recipe: Recipe) -> Tensor:
    """Return the weight in the loss of each rollout's tokens, given how many each trains on."""
    trained = tokens_TG > 0
    if recipe.average_over == "tokens":
        return trained / tokens_TG.sum().clamp(min=1)
    return trained / (tokens_TG.clamp(min=1) * tokens_TG.numel())


@dataclass(frozen=True)
class Terms:
    """Each token's loss, and the parts of it that are logged."""

    loss_S: Tensor
    kl_S: Tensor
    opd_S: Tensor
    gate_S: Tensor


def orpo_terms(
    log_p_S: Tensor,
    old_S: Tensor,
    reference_S: Tensor,
    teacher_S: Tensor,
    taught_S: Tensor,
    advantage_S: Tensor,
    recipe: Recipe,
) -> Terms:
    """Return each token's loss: the clipped policy gradient, plus the KL and OPD terms.

    OPD is on-policy distillation toward the teacher, which is the policy with a skill in context.
    `taught_S` is false where the teacher had no skill.
    """
    ratio = torch.exp(log_p_S - old_S.detach())
    clipped = ratio.clamp(1 - recipe.clip_low, 1 + recipe.clip_high)
    policy = -torch.minimum(ratio * advantage_S, clipped * advantage_S)

    drift = reference_S.detach() - log_p_S
    kl = torch.exp(drift) - drift - 1

    gap = teacher_S.detach() - log_p_S
    sharpness = recipe.gate_sharpness
    gate = taught_S * (1.0 if sharpness is None else torch.sigmoid(sharpness * gap.detach()))
    opd = gate * gap

    return Terms(policy + recipe.kl_weight * kl + recipe.opd_weight * opd, kl, opd, gate)
