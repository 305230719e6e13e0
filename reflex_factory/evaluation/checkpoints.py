"""Scores sets of weights on the same cases, the same engine and the same sampling settings."""

from collections.abc import Iterable

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.casebook import Casebook
from reflex_factory.evaluation.scores import Scored, run_policy
from reflex_factory.evaluation.selection import select_cases
from reflex_factory.models.hub import ModelHub
from reflex_factory.progress import progress_bar
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Split
from reflex_factory.schemas.settings import EvaluateSettings, ModelSettings, Sampling, Settings


def scoped_cases(
    books: Iterable[Casebook], split: Split, settings: Settings
) -> dict[str, list[Case]]:
    """The most held-out scope comes first."""
    held_out: list[Casebook] = []
    trained: list[Casebook] = []
    for book in books:
        (held_out if book.definition.id in settings.environments.held_out else trained).append(book)
    limits = settings.evaluate
    unseen = select_cases(held_out, split, limits.episodes)
    seen = select_cases(trained, split, limits.unseen_task_episodes if unseen else limits.episodes)
    if not unseen + seen:
        raise FactoryError(
            f"No task is in the {split} split. Add tasks, or change environments.splits."
        )
    scopes = {"unseen_environments": unseen, "unseen_tasks": seen}
    return {name: cases for name, cases in scopes.items() if cases}


async def score_weights(
    sources: dict[str, str], cases: list[Case], settings: EvaluateSettings, models: ModelHub
) -> dict[str, list[Scored]]:
    sampling = settings.model_dump(include=set(Sampling.model_fields))
    results = {}
    for name, source in sources.items():
        model = models.get(ModelSettings(name=f"local/{source}", **sampling))
        with progress_bar(f"evaluate {name}"):
            results[name] = await run_policy(name, model, cases, settings.trials)
        await model.unload()
    return results
