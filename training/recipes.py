"""Defines ORPO and the paper's baselines as choices within one trainer."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from reflex_factory.schemas.training_settings import Algorithm, OrpoSettings


@dataclass(frozen=True)
class Recipe:
    """The choices in which the RL algorithms differ."""

    faulted_share: float
    clip_low: float
    clip_high: float
    kl_weight: float
    opd_weight: float
    # The gate favours tokens that the skill makes likelier. None weighs all tokens alike.
    gate_sharpness: float | None
    # The teacher sees a mined skill, or a note that the policy writes about its finished rollout.
    teacher: Literal["skill", "hindsight"] = "skill"
    normalise_over: Literal["variant", "group", "step"] = "group"
    average_over: Literal["trajectories", "tokens"] = "trajectories"
    # How often a group of equal rewards is replaced by one of another task.
    redraws: int = 0
    train_on_cut_off: bool = True
    # A faulted rollout starts at its fault, and not at the start of the task.
    from_fault: bool = False

    @property
    def needs_skills(self) -> bool:
        return self.opd_weight > 0 and self.teacher == "skill"


_CLEAN_REWARD_ONLY = {"opd_weight": 0.0, "faulted_share": 0.0}
CHANGES: dict[Algorithm, dict[str, Any]] = {
    "orpo": {},
    "seed": {"teacher": "hindsight"},
    "noisy": {"opd_weight": 0.0},
    "grpo": _CLEAN_REWARD_ONLY,
    "dapo": _CLEAN_REWARD_ONLY
    | {
        "clip_high": 0.28,
        "kl_weight": 0.0,
        "average_over": "tokens",
        "redraws": 3,
        "train_on_cut_off": False,
    },
    "reinforce++": _CLEAN_REWARD_ONLY | {"normalise_over": "step", "average_over": "tokens"},
}


def recipe_of(settings: OrpoSettings) -> Recipe:
    """Return the recipe that the settings give, with the chosen algorithm's changes applied."""
    orpo = Recipe(
        faulted_share=settings.faulted_share,
        clip_low=settings.clip,
        clip_high=settings.clip,
        kl_weight=settings.kl_weight,
        opd_weight=settings.opd_weight,
        gate_sharpness=settings.gate_sharpness if settings.gate else None,
        normalise_over=settings.advantages,
        from_fault=settings.from_fault,
    )
    return replace(orpo, **CHANGES[settings.algorithm])
