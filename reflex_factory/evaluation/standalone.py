"""Scores one model straight from environment folders, with no pipeline and no reply cache."""

from pathlib import Path
from typing import Any

from reflex_factory.envs.admission import admit_tasks
from reflex_factory.envs.loading import load_definition
from reflex_factory.episodes.casebook import Casebook
from reflex_factory.episodes.variants import draw_variants
from reflex_factory.evaluation.scores import run_policy, scoreboard
from reflex_factory.evaluation.selection import condition_of, select_cases
from reflex_factory.models.hub import ModelHub
from reflex_factory.models.tool_check import calls_tools
from reflex_factory.progress import progress_bar
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import FORMAT_VERSION
from reflex_factory.schemas.settings import ModelSettings, Settings


async def load_cases(folder: Path, settings: Settings) -> Casebook:
    definition = load_definition(folder)
    tasks, _ = await admit_tasks(definition, settings.environments)
    variants, _ = await draw_variants(definition, tasks, settings)
    return Casebook(definition, tasks, variants, settings.environments.max_calls)


async def evaluate_model(
    model_settings: ModelSettings, folders: list[Path], conditions: set[str], settings: Settings
) -> tuple[dict[str, Any], list[str]]:
    """The scores, and warnings about how far to trust them."""
    chosen, name = settings.evaluate, model_settings.name
    books = [await load_cases(folder, settings) for folder in folders]
    cases = [
        case
        for case in select_cases(books, chosen.split, chosen.episodes)
        if condition_of(case) in conditions
    ]
    if not cases:
        raise FactoryError(
            f"No task is in the {chosen.split} split. `reflex-factory env check ENV` shows the "
            "splits."
        )
    warnings = []
    async with ModelHub(seed=settings.seed) as models:
        model = models.get(model_settings)
        if not await calls_tools(model):
            warnings.append(
                f"{name} did not call a tool when asked to. Its server may lack a tool parser."
            )
        with progress_bar("evaluate"):
            scored = await run_policy(name, model, cases, chosen.trials)
    if outages := [run.exclusion for _, run in scored if run.exclusion]:
        warnings.append(f"{len(outages)} episodes were excluded. The first: {outages[0]}")
    if cut := sum(run.outcome == "cut_off" for _, run in scored):
        warnings.append(
            f"{cut} episodes failed because a reply was cut off. --max-tokens raises the limit."
        )
    board = await scoreboard({name: scored}, cases)
    return {"format_version": FORMAT_VERSION, "split": chosen.split, **board}, warnings
