"""Samples the groups of one ORPO step. A group is several rollouts of the same task."""

from dataclasses import dataclass

from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.models.token_model import TokenModel
from reflex_factory.runtime.progress import together
from reflex_factory.schemas.training_settings import OrpoSettings
from reflex_factory.training.lessons import Lessons
from reflex_factory.training.recipes import recipe_of
from reflex_factory.training.rollouts import Rollout, roll_out
from reflex_factory.training.samplers import PolicySampler

Group = list[Rollout]


def has_signal(group: Group) -> bool:
    """Return whether a group's rewards differ. If they do not, every advantage is zero."""
    return len({rollout.reward for rollout in group if rollout.scored}) > 1


@dataclass(frozen=True)
class GroupSource:
    """Samples groups from the weights that are being trained."""

    lessons: Lessons
    settings: OrpoSettings
    chat: ChatFormat
    sampler: PolicySampler
    seed: int

    def sample(self, step: int, process: int, processes: int) -> tuple[list[Group], list[Rollout]]:
        """Return this process's groups to train on, and all its rollouts, discarded ones too."""
        share = self.settings.tasks_per_step // processes
        first = step * self.settings.tasks_per_step + process * share
        tries = self.sampler.run(
            together(map(self._draw_until_signal, range(first, first + share)))
        )
        sampled = [rollout for groups in tries for group in groups for rollout in group]
        return [groups[-1] for groups in tries], sampled

    async def _draw_until_signal(self, number: int) -> list[Group]:
        """Sample a group, and redraw it while its rewards are all equal, if the recipe allows.

        Every group that was drawn is returned. The last is the one to train on.
        """
        settings, recipe = self.settings, recipe_of(self.settings)
        model = TokenModel(settings.algorithm, self.chat, self.sampler, self.seed)
        groups: list[Group] = []
        while len(groups) <= recipe.redraws and not any(map(has_signal, groups)):
            # A redraw takes a number, and so a task, from beyond the last step.
            drawn = number + len(groups) * (settings.steps * settings.tasks_per_step + 1)
            cases = self.lessons.group(drawn, settings.group_size, recipe.faulted_share, self.seed)
            groups.append(
                await together(
                    roll_out(case, model, self.lessons, recipe, sample)
                    for sample, case in enumerate(cases, start=drawn * len(cases))
                )
            )
        return groups
