"""env list and env check."""

from typing import Annotated, Any

import typer

from reflex_factory.cli import authoring, servers
from reflex_factory.cli.output import JsonFlag, print_json, print_table, stray_output_to_stderr

app = typer.Typer(help="Add, list, check and serve environments.", no_args_is_help=True)
for command in (servers.add, servers.tools, servers.serve, authoring.propose, authoring.build):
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
    from reflex_factory.episodes.variants import draw_variants, need_of

    settings, root = surroundings()
    with stray_output_to_stderr():
        definition = load_definition(find_folder(root, env))
        tools = definition.tools
        section = settings.environments
        if definition.spec.source:
            section = section.model_copy(update={"tasks": len(definition.candidates())})
        tasks, rejected = asyncio.run(admit_tasks(definition, section))
        variants, _ = asyncio.run(draw_variants(definition, tasks, settings))
    kinds = Counter(variant.kind for variant in variants)
    wanted = dict.fromkeys([*settings.faults.kinds, *settings.faults.evaluation_kinds])
    reasons = [
        {"task": each.id, "reason": ": ".join(filter(None, (each.reason, each.detail)))}
        for each in rejected
    ]
    splits = dict(sorted(Counter(task.split for task in tasks).items()))
    total = len(tasks) + len(rejected)
    unplanned = sum(not task.plan for task in tasks)
    if as_json:
        supported = {kind: kinds[kind] for kind in wanted}
        print_json(
            {
                "tasks": total,
                "admitted": len(tasks),
                "rejected": reasons,
                "without_plan": unplanned,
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
        if unplanned:
            print(
                f"  {unplanned} have no reference plan: idling fails, but none is known to be "
                "solvable"
            )
        if not total:
            print(f"  Write tasks for its {len(tools)} tools in tasks.yaml, or run `env propose`.")
        for each in reasons:
            print(f"  rejected {each['task']}: {each['reason']}")
        for kind in wanted if tasks else []:
            print(
                f"  {kind}: "
                + (
                    f"{kinds[kind]} variants"
                    if kinds[kind]
                    else f"skipped; it needs {need_of(kind, definition)}"
                )
            )
    if rejected or not tasks:
        raise typer.Exit(1)
