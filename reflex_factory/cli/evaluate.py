"""evaluate."""

import sys
from typing import Annotated, Literal

import typer

from reflex_factory.cli.output import JsonFlag, print_json, print_scores, stray_output_to_stderr
from reflex_factory.schemas.errors import FactoryError

# A workspace's limit suits its small policy, and would cut off a model that thinks first.
ENDPOINT_MAX_TOKENS = 4096


def evaluate(
    model: Annotated[
        str, typer.Option(help="openai/NAME, another LiteLLM name, or local/HF_ID_OR_PATH.")
    ],
    api_base: Annotated[str | None, typer.Option(help="The endpoint's URL.")] = None,
    api_key_env: Annotated[
        str | None, typer.Option(help="The variable that holds its key.")
    ] = None,
    env: Annotated[
        list[str] | None,
        typer.Option(help="An id or folder; may be repeated. Default: the held-out ones."),
    ] = None,
    conditions: Annotated[str, typer.Option(help="Separated by commas.")] = "clean,faults",
    split: Annotated[
        Literal["dev", "test"] | None, typer.Option(help="Default: evaluate.split.")
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, help="Most variants per condition.")
    ] = None,
    trials: Annotated[int | None, typer.Option(min=1, help="Runs per variant.")] = None,
    concurrency: Annotated[int | None, typer.Option(min=1, help="Requests in flight.")] = None,
    temperature: Annotated[
        float | None, typer.Option(min=0, help="Default: evaluate.temperature.")
    ] = None,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="Longest reply.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Score a model on clean and faulted tasks. Replies are never taken from the cache."""
    import asyncio

    from reflex_factory.cli.surroundings import surroundings
    from reflex_factory.envs.discovery import find_folder, selected_folders
    from reflex_factory.evaluation.standalone import evaluate_model
    from reflex_factory.workspace.create import model_from_flags

    wanted = {name.strip() for name in conditions.split(",")}
    if unknown := sorted(wanted - {"clean", "faults"}):
        raise FactoryError(
            f"There is no condition {unknown[0]!r}. Use clean, faults or clean,faults."
        )
    settings, root = surroundings()
    defaults = settings.evaluate
    longest = (
        defaults.max_tokens
        if model.startswith("local/")
        else max(defaults.max_tokens, ENDPOINT_MAX_TOKENS)
    )
    model_settings = model_from_flags(
        name=model,
        api_base=api_base,
        api_key_env=api_key_env,
        temperature=defaults.temperature if temperature is None else temperature,
        top_p=defaults.top_p,
        max_tokens=max_tokens or longest,
        extra_body=defaults.extra_body,
        concurrency=concurrency or defaults.concurrency,
    )
    if env:
        folders, scope = list(dict.fromkeys(find_folder(root, name) for name in env)), "chosen"
    else:
        selected = selected_folders(root, settings.environments)
        held_out = [
            folder for name, folder in selected.items() if name in settings.environments.held_out
        ]
        folders, scope = (
            (held_out, "unseen_environments")
            if held_out
            else (list(selected.values()), "unseen_tasks")
        )
    flags = {"split": split, "episodes": episodes, "trials": trials}
    chosen = defaults.model_copy(update={name: value for name, value in flags.items() if value})
    settings = settings.model_copy(update={"evaluate": chosen})
    with stray_output_to_stderr():
        scores, warnings = asyncio.run(evaluate_model(model_settings, folders, wanted, settings))
    for warning in warnings:
        print(warning, file=sys.stderr)
    (print_json if as_json else print_scores)(scores | {"scope": scope})
    if not any(counts["episodes"] for counts in scores["policies"][model].values()):
        raise typer.Exit(1)
