"""Defines `env propose` and `env build`, in which a model writes tasks or whole environments."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reflex_factory.cli.sources import keep_data_private
from reflex_factory.schemas.errors import FactoryError

if TYPE_CHECKING:
    from reflex_factory.onboarding.builder.drafting import Topic
    from reflex_factory.schemas.model_settings import ModelSettings
    from reflex_factory.schemas.settings import Settings

ModelName = Annotated[str | None, typer.Option("--model", help="Default: models.builder.")]
ApiBase = Annotated[str | None, typer.Option(help="The endpoint's URL.")]
KeyVariable = Annotated[str | None, typer.Option(help="The variable that holds its key.")]


def writer_settings(
    settings: "Settings",
    name: str | None,
    api_base: str | None,
    api_key_env: str | None,
    max_tokens: int = 16384,
) -> "ModelSettings":
    """Return the settings of the model that writes: from the flags, or else models.builder."""
    from reflex_factory.workspace.create import model_from_flags

    if name:
        return model_from_flags(
            name=name,
            api_base=api_base,
            api_key_env=api_key_env,
            temperature=0.7,
            max_tokens=max_tokens,
            timeout=600,
        )
    if settings.models.builder is None or api_base or api_key_env:
        raise FactoryError(
            "Name the model that writes, with --model or models.builder in params.yaml."
        )
    return settings.models.builder


def editable_folder(root: Path, env: str) -> Path:
    """Return the folder of an environment that may be edited. An installed built-in is refused."""
    from reflex_factory.envs.folders import BUILTINS, find_folder

    if (folder := find_folder(root, env)).parent == root and root is BUILTINS:
        raise FactoryError(
            f"{env} is part of the installation. `reflex-factory init DIR` makes a copy."
        )
    return folder


def propose(
    env: Annotated[str, typer.Argument(help="An environment's id or folder.")],
    model: ModelName = None,
    api_base: ApiBase = None,
    api_key_env: KeyVariable = None,
    tasks: Annotated[int, typer.Option(min=1, help="How many to add.")] = 20,
) -> None:
    """Have a model propose tasks, and add those that are admitted to tasks.yaml.

    The model is shown the tools, and samples of the environment's data.
    """
    import asyncio

    from reflex_factory.cli.surroundings import surroundings
    from reflex_factory.envs.folders import load_definition
    from reflex_factory.envs.templates import append_templates
    from reflex_factory.models.hub import ModelHub
    from reflex_factory.onboarding.builder.proposals import Proposals, propose_tasks

    settings, root = surroundings()
    writer = writer_settings(settings, model, api_base, api_key_env)
    folder = editable_folder(root, env)
    definition, proposals = load_definition(folder), Proposals()
    if definition.imported:
        raise FactoryError(f"{env} is imported, and has only its source's tasks.")

    async def ask_for_tasks() -> None:
        async with ModelHub(seed=settings.seed) as models:
            await propose_tasks(
                definition, models.get(writer), tasks, settings.environments.max_calls, proposals
            )

    try:
        asyncio.run(ask_for_tasks())
    finally:
        for instruction, reason in proposals.refused:
            print(f"  refused {instruction}: {reason}")
        if proposals.admitted:
            append_templates(folder, proposals.admitted)
            keep_data_private(folder, with_tasks=True)
        print(f"{definition.id}: {len(proposals.admitted)} of {tasks} tasks added to tasks.yaml")
    if not proposals.admitted:
        raise typer.Exit(1)


def _topics(texts: list[str], tool_file: Path | None, limit: int | None) -> dict[str, "Topic"]:
    """Return the topics to build environments for, each under an id made from its words."""
    from reflex_factory.envs.safe_tools import safe_tools
    from reflex_factory.envs.tool_lists import read_tool_file
    from reflex_factory.onboarding.builder.drafting import Topic

    topics = [Topic(text, []) for text in texts]
    for group in filter(None, read_tool_file(tool_file).groups if tool_file else []):
        # The tools become Python functions, whose names cannot have a hyphen.
        tools = [
            tool.spec.model_copy(update={"name": tool.spec.name.replace("-", "_")})
            for tool in safe_tools(group)
        ]
        topics.append(Topic(group[0].server, tools))
    if not topics:
        raise FactoryError(
            "Give a topic, such as 'a veterinary clinic', or a saved tool list with --tools."
        )
    named: dict[str, Topic] = {}
    for topic in topics[:limit]:
        words = "-".join(re.findall(r"[^\W_]+", topic.text.lower()))[:40].strip("-") or "topic"
        ids = [words, *(f"{words}-{number}" for number in range(2, len(named) + 2))]
        named[next(env_id for env_id in ids if env_id not in named)] = topic
    return named


def build(
    topics: Annotated[
        list[str] | None, typer.Argument(help="Such as 'a veterinary clinic'.")
    ] = None,
    tools: Annotated[
        Path | None, typer.Option(help="A saved tool list; each server in it is a topic.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Build only the first so many.")] = None,
    model: ModelName = None,
    api_base: ApiBase = None,
    api_key_env: KeyVariable = None,
    tasks: Annotated[int | None, typer.Option(min=1, help="Default: environments.tasks.")] = None,
) -> None:
    """Have a model write environments. Exits with 1 if any is rejected."""
    import asyncio

    from reflex_factory.cli.surroundings import new_environments_folder, surroundings
    from reflex_factory.models.hub import ModelHub
    from reflex_factory.onboarding.builder.build import build_environments
    from reflex_factory.schemas.records import Dropped
    from reflex_factory.store.text import shown

    settings, root = surroundings()[0], new_environments_folder()
    writer = writer_settings(settings, model, api_base, api_key_env)
    wanted = _topics(topics or [], tools, limit)
    for env_id in [name for name in wanted if (root / name).exists()]:
        print(f"{shown(root / env_id)} exists, and is left as it is")
        del wanted[env_id]

    async def build_all() -> dict[str, int | Dropped]:
        async with ModelHub(seed=settings.seed) as models:
            return await build_environments(
                models.get(writer), wanted, root, tasks or settings.environments.tasks
            )

    results = asyncio.run(build_all())
    for env_id, result in results.items():
        if isinstance(result, Dropped):
            print(f"{env_id}: {result.reason}: {result.detail}")
        else:
            print(f"Made {shown(root / env_id)}, with {result} tasks")
    if any(isinstance(result, Dropped) for result in results.values()):
        raise typer.Exit(1)
