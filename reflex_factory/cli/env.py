"""env list, env check and env propose."""

from typing import Annotated, Any

import typer

from reflex_factory.cli import servers
from reflex_factory.cli.output import JsonFlag, print_json, print_table, stray_output_to_stderr

app = typer.Typer(help="Add, list, check and serve environments.", no_args_is_help=True)
for command in (servers.add, servers.tools, servers.serve):
    app.command()(command)


@app.command("list")
def list_environments(as_json: JsonFlag = False) -> None:
    """List the environments in use, with their counts of tools and admitted tasks."""
    import asyncio

    from reflex_factory.cli.surroundings import surroundings
    from reflex_factory.envs.admission import admit_tasks
    from reflex_factory.envs.discovery import selected_folders
    from reflex_factory.envs.loading import load_definition

    settings, root = surroundings()
    listed: list[dict[str, Any]] = []
    for folder in selected_folders(root, settings.environments).values():
        with stray_output_to_stderr():
            definition = load_definition(folder)
            tasks, _ = asyncio.run(admit_tasks(definition, settings.environments))
        listed.append(
            {
                "id": definition.id,
                "tools": len(definition.tools),
                "tasks": len(tasks),
                "held_out": definition.id in settings.environments.held_out,
                "description": definition.spec.description,
            }
        )
    if as_json:
        print_json(listed)
        return
    rows = [
        [
            each["id"],
            str(each["tools"]),
            str(each["tasks"]),
            "yes" * each["held_out"],
            each["description"],
        ]
        for each in listed
    ]
    print_table(["id", "tools", "tasks", "held out", "description"], rows)


@app.command()
def check(
    env: Annotated[str, typer.Argument(help="An environment's id or folder.")],
    as_json: JsonFlag = False,
) -> None:
    """Put an environment's tasks through admission, and show which faults it supports.

    Exits with 1 if any task is rejected.
    """
    import asyncio
    from collections import Counter

    from reflex_factory.cli.surroundings import surroundings
    from reflex_factory.envs.admission import admit_tasks
    from reflex_factory.envs.discovery import find_folder
    from reflex_factory.envs.loading import load_definition
    from reflex_factory.episodes.variants import NEEDS, draw_variants

    settings, root = surroundings()
    with stray_output_to_stderr():
        definition = load_definition(find_folder(root, env))
        tools = definition.tools
        tasks, rejected = asyncio.run(admit_tasks(definition, settings.environments))
        variants, _ = asyncio.run(draw_variants(definition, tasks, settings))
    kinds = Counter(variant.strike.kind for variant in variants if variant.strike)
    reasons = [
        {"task": each.id, "reason": ": ".join(filter(None, (each.reason, each.detail)))}
        for each in rejected
    ]
    splits = dict(sorted(Counter(task.split for task in tasks).items()))
    total = len(tasks) + len(rejected)
    if as_json:
        supported = {kind: kinds[kind] for kind in settings.faults.kinds}
        print_json(
            {
                "tasks": total,
                "admitted": len(tasks),
                "rejected": reasons,
                "splits": splits,
                "variants": supported,
            }
        )
    else:
        shares = ", ".join(f"{count} {split}" for split, count in splits.items())
        print(
            f"{definition.id}: {len(tasks)} of {total} tasks admitted"
            + f" ({shares})" * bool(tasks)
        )
        if not total:
            print(f"  Write tasks for its {len(tools)} tools in tasks.yaml, or run `env propose`.")
        for each in reasons:
            print(f"  rejected {each['task']}: {each['reason']}")
        for kind in settings.faults.kinds if tasks else []:
            print(
                f"  {kind}: "
                + (f"{kinds[kind]} variants" if kinds[kind] else f"skipped; it needs {NEEDS[kind]}")
            )
    if rejected or not tasks:
        raise typer.Exit(1)


@app.command()
def propose(
    env: Annotated[str, typer.Argument(help="An environment's id or folder.")],
    model: Annotated[str, typer.Option(help="The model that writes the tasks.")],
    api_base: Annotated[str | None, typer.Option(help="The endpoint's URL.")] = None,
    api_key_env: Annotated[
        str | None, typer.Option(help="The variable that holds its key.")
    ] = None,
    tasks: Annotated[int, typer.Option(min=1, help="How many to add.")] = 20,
) -> None:
    """Have a model propose tasks, and add those that are admitted to tasks.yaml.

    The model is shown the tools, and samples of the environment's data.
    """
    import asyncio

    from reflex_factory.cli.surroundings import surroundings
    from reflex_factory.envs.discovery import BUILTINS, find_folder
    from reflex_factory.envs.loading import load_definition
    from reflex_factory.envs.templates import append_templates
    from reflex_factory.episodes.proposals import Proposals, propose_tasks
    from reflex_factory.models.hub import ModelHub
    from reflex_factory.schemas.errors import FactoryError
    from reflex_factory.workspace.create import model_from_flags

    settings, root = surroundings()
    folder = find_folder(root, env)
    if root is BUILTINS and folder.parent == root:
        raise FactoryError(
            f"{env} is part of the installation. `reflex-factory init DIR` makes a copy."
        )
    definition, found = load_definition(folder), Proposals()
    writer = model_from_flags(
        name=model, api_base=api_base, api_key_env=api_key_env, temperature=0.7, max_tokens=4096
    )

    async def work() -> None:
        async with ModelHub(seed=settings.seed) as models:
            await propose_tasks(
                definition, models.get(writer), tasks, settings.environments.max_calls, found
            )

    try:
        asyncio.run(work())
    finally:
        for instruction, reason in found.refused:
            print(f"  refused {instruction}: {reason}")
        if found.admitted:
            append_templates(folder, found.admitted)
        print(f"{definition.id}: {len(found.admitted)} of {tasks} tasks added to tasks.yaml")
    if not found.admitted:
        raise typer.Exit(1)
