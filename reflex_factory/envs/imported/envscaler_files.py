"""Splits EnvScaler's environment and scenario files into environment folders."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from reflex_factory.envs.discovery import new_folder
from reflex_factory.envs.imported.envscaler import EnvironmentItem, Scenario
from reflex_factory.envs.imported.envscaler_host import ENVIRONMENT, SCENARIOS
from reflex_factory.envs.loading import write_spec
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.atomic import write_json
from reflex_factory.store.entries import read_entries
from reflex_factory.store.user_files import explain, shown

T = TypeVar("T", bound=BaseModel)


def _items(path: Path, shape: type[T]) -> Iterator[T]:
    """From a list of records, or from a mapping of ids to them."""
    for entry in read_entries(path):
        if entry.problem:
            raise FactoryError(f"{entry.where}: {entry.problem}. Mend or delete that line.")
        value: Any = entry.value
        by_id = isinstance(value, dict) and all(isinstance(each, dict) for each in value.values())
        for record in [{"env_id": key} | each for key, each in value.items()] if by_id else [value]:
            try:
                yield shape.model_validate(record)
            except ValidationError as error:
                raise FactoryError(f"{entry.where}: {explain(error.errors()[0], shape)}") from None


def import_envscaler(environments: Path, scenarios: Path, prefix: Path) -> dict[Path, int]:
    """A folder PREFIX-ID for each environment that has scenarios, and how many it has."""
    items = {item.env_id: item for item in _items(environments, EnvironmentItem)}
    by_environment: dict[str, list[Scenario]] = defaultdict(list)
    for scenario in _items(scenarios, Scenario):
        if scenario.env_id not in items:
            raise FactoryError(
                f"{shown(scenarios)} has a task of {scenario.env_id}, which {shown(environments)} "
                "lacks. Give files that belong together."
            )
        by_environment[scenario.env_id].append(scenario)
    if not by_environment:
        raise FactoryError(f"{shown(scenarios)} holds no scenario.")
    made = {}
    for env_id, tasks in by_environment.items():
        target = prefix.with_name(prefix.name + "-" + re.sub(r"[^\w-]+", "_", env_id))
        with new_folder(target) as folder:
            write_spec(folder, items[env_id].spec())
            write_json(folder / ENVIRONMENT, items[env_id])
            write_json(folder / SCENARIOS, tasks)
        made[target] = len(tasks)
    return made
