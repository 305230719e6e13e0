"""The ORPO loss against values worked out by hand, in plain arithmetic."""

import math

import pytest
import torch

from reflex_factory.schemas.training_settings import OrpoSettings
from reflex_factory.training.objective import advantages, orpo_terms, token_weights
from reflex_factory.training.recipes import recipe_of

# log p, old, reference, teacher, taught, advantage
TOKENS = [
    (-1.0, -1.0, -1.5, -0.8, True, 1.5),  # unclipped
    (-0.5, -1.0, -0.4, -2.0, True, 1.5),  # clipped above: no policy gradient
    (-0.5, -1.0, -0.5, -0.1, False, -0.5),  # above, but the advantage is negative
    (-2.0, -1.0, -1.0, -1.0, True, -0.5),  # clipped below
]


def recipe(**settings):
    return recipe_of(OrpoSettings(**{"kl_weight": 0.1, "opd_weight": 0.3} | settings))


def inputs():
    columns = [torch.tensor(column) for column in zip(*TOKENS, strict=True)]
    return [
        each.double().requires_grad_() if each.is_floating_point() else each for each in columns
    ]


def sigmoid(value):
    return 1 / (1 + math.exp(-value))


def test_the_loss_and_its_gradient_are_those_of_the_formula():
    given = inputs()
    loss = orpo_terms(*given, recipe()).loss_S
    loss.sum().backward()
    e = math.exp
    assert loss.tolist() == pytest.approx(
        [
            -1.5 + 0.1 * (e(-0.5) + 0.5 - 1) + 0.3 * sigmoid(1.0) * 0.2,
            -1.2 * 1.5 + 0.1 * (e(0.1) - 0.1 - 1) + 0.3 * sigmoid(-7.5) * -1.5,
            e(0.5) * 0.5,
            0.8 * 0.5 + 0.1 * (e(1) - 1 - 1) + 0.3 * sigmoid(5.0) * 1.0,
        ]
    )
    # A gradient through the gate would add a term in sigmoid's derivative to each taught token.
    assert given[0].grad.tolist() == pytest.approx(
        [
            -1.5 + 0.1 * (1 - e(-0.5)) - 0.3 * sigmoid(1.0),
            0.1 * (1 - e(0.1)) - 0.3 * sigmoid(-7.5),
            e(0.5) * 0.5,
            0.1 * (1 - e(1)) - 0.3 * sigmoid(5.0),
        ]
    )


def test_no_gradient_flows_through_the_teacher_the_gate_or_the_reference():
    log_p, old, reference, teacher, *rest = inputs()
    terms = orpo_terms(log_p, old, reference, teacher, *rest, recipe())
    terms.loss_S.sum().backward()
    assert (old.grad, reference.grad, teacher.grad) == (None, None, None)
    assert not terms.gate_S.requires_grad


def test_without_the_gate_every_taught_token_weighs_one():
    assert orpo_terms(*inputs(), recipe(gate=False)).gate_S.tolist() == [1, 1, 0, 1]


def test_dapo_clips_higher_and_has_neither_kl_nor_opd():
    loss = orpo_terms(*inputs(), recipe(algorithm="dapo")).loss_S
    assert loss.tolist() == pytest.approx([-1.5, -1.28 * 1.5, math.exp(0.5) * 0.5, 0.4])


def test_advantages_use_the_sample_deviation_and_equal_rewards_give_zero():
    rewards = torch.tensor([[1.0, 0, 0, 0], [1, 1, 1, 1], [0, 0, 0, 0]], dtype=torch.float64)
    high, low = 0.75 / 0.500001, -0.25 / 0.500001
    assert advantages(rewards, rewards < 0, recipe()).flatten().tolist() == pytest.approx(
        [high, low, low, low] + [0] * 8, rel=1e-9
    )
    over_step = advantages(rewards, rewards < 0, recipe(algorithm="reinforce++"))
    assert over_step[1, 0].item() == pytest.approx((7 / 12) / math.sqrt(35 / 132), rel=1e-5)


def test_a_rollout_is_not_blamed_for_its_fault():
    rewards, faulted = torch.tensor([[1.0, 1, 0, -1]]), torch.tensor([[False, False, True, True]])
    within = advantages(rewards, faulted, recipe(advantages="variant"))
    assert within.flatten().tolist() == pytest.approx([0, 0, 0.5**0.5, -(0.5**0.5)], rel=1e-5)
    assert advantages(rewards, faulted, recipe(advantages="group"))[0, 2] < 0


def test_a_rollout_lost_to_an_outage_is_no_part_of_its_group():
    rewards = torch.tensor([[1.0, math.nan, 0], [math.nan] * 3, [1, math.nan, math.nan]])
    expected = [math.sqrt(0.5), 0, -math.sqrt(0.5)] + [0] * 6
    assert advantages(rewards, rewards < 0, recipe()).flatten().tolist() == pytest.approx(
        expected, rel=1e-5
    )


def test_a_trajectory_counts_once_however_long_unless_tokens_are_averaged():
    tokens = torch.tensor([[2.0, 8.0], [10.0, 0.0]])
    assert (token_weights(tokens, recipe()) * tokens).tolist() == [[0.25, 0.25], [0.25, 0]]
    by_token = token_weights(tokens, recipe(algorithm="dapo"))
    assert by_token.flatten().tolist() == pytest.approx([0.05, 0.05, 0.05, 0])
    assert not token_weights(tokens * 0, recipe(algorithm="dapo")).any()
