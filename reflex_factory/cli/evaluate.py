"""evaluate."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from reflex_factory.cli.output import (
    JsonFlag,
    chosen_from,
    print_json,
    print_scores,
    stray_output_to_stderr,
)
from reflex_factory.schemas.errors import FactoryError

Many = list[str] | None


def _help(text: str, **limits: Any) -> Any:
    return typer.Option(help=text, **limits)


def _shortfalls(scores: dict[str, Any], least: float) -> list[str]:
    return [
        f"{name} scores {counts['success_rate'] or 0:.1%} on {condition}, under {least:.1%}."
        for name, conditions in scores["policies"].items()
        for condition, counts in conditions.items()
        if (counts["success_rate"] or 0) < least
    ]


def evaluate(
    model: Annotated[
        Many,
        _help(
            "openai/NAME, another LiteLLM name, local/HF_ID_OR_PATH, or a workspace's base, "
            "resft or orpo. Add +STRATEGY for a strategy. Repeat it to compare."
        ),
    ] = None,
    api_base: Annotated[
        Many, _help("The endpoint's URL: one for all, or one for each model that is not local.")
    ] = None,
    api_key_env: Annotated[Many, _help("The variable that holds its key; likewise.")] = None,
    price: Annotated[Many, _help("PROMPT,COMPLETION dollars per million tokens; likewise.")] = None,
    env: Annotated[
        Many, _help("An id or folder; may be repeated. Default: the held-out ones.")
    ] = None,
    conditions: Annotated[
        str | None,
        _help(
            "Of clean, faults, quiet and user_noise, separated by commas. Default: clean,faults."
        ),
    ] = None,
    kinds: Annotated[
        str | None, _help("The kinds of fault to inject. Default: those in params.yaml.")
    ] = None,
    split: Annotated[
        Literal["sft", "rl", "dev", "test"] | None, _help("Default: evaluate.split.")
    ] = None,
    episodes: Annotated[int | None, _help("Most variants per condition.", min=1)] = None,
    trials: Annotated[int | None, _help("Runs per variant.", min=1)] = None,
    concurrency: Annotated[int | None, _help("Requests in flight.", min=1)] = None,
    temperature: Annotated[float | None, _help("Default: evaluate.temperature.", min=0)] = None,
    max_tokens: Annotated[int | None, _help("Longest reply.", min=1)] = None,
    judge: Annotated[
        str | None, _help("The model that scores detection. Default: models.judge, or a rule.")
    ] = None,
    judge_api_base: Annotated[str | None, _help("Its URL.")] = None,
    user_model: Annotated[str | None, _help("Plays users. Default: models.user.")] = None,
    user_api_base: Annotated[str | None, _help("Its URL.")] = None,
    benchmark: Annotated[
        Many,
        _help(
            "An outside benchmark, such as tau2:airline. Without --env or --conditions, only "
            "these are run."
        ),
    ] = None,
    benchmark_tasks: Annotated[int | None, _help("Most tasks of each benchmark.", min=1)] = None,
    checkout: Annotated[Many, _help("NAME=PATH: your own copy of a benchmark's harness.")] = None,
    save: Annotated[
        Path | None, _help("Keep the trajectories and scores in this new folder.")
    ] = None,
    rescore: Annotated[
        Path | None, _help("Score a saved folder, or data/evaluate, again. No model is called.")
    ] = None,
    fail_under: Annotated[
        float | None, _help("Exit with 1 if any success rate is lower, such as 0.8.", min=0, max=1)
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Score models on the same tasks, faults and seeds. Replies are never taken from the cache."""
    import asyncio

    from reflex_factory.cli.benchmarks import BenchmarkFlags
    from reflex_factory.cli.comparison import Comparison, ModelFlags, rescored
    from reflex_factory.schemas.messages import KINDS
    from reflex_factory.schemas.records import CONDITIONS

    if bool(model) == bool(rescore):
        raise FactoryError("Give --model NAME, or else --rescore FOLDER.")
    with stray_output_to_stderr():
        if rescore:
            scores, warnings = asyncio.run(rescored(rescore))
        else:
            comparison = Comparison(
                ModelFlags(model or [], api_base or [], api_key_env or [], price or [], max_tokens),
                {
                    "conditions": chosen_from(conditions or "clean,faults", CONDITIONS, "condition")
                    if conditions or env or not benchmark
                    else [],
                    "episodes": episodes,
                    "trials": trials,
                    "concurrency": concurrency,
                    "temperature": temperature,
                },
                chosen_from(kinds, KINDS, "kind") if kinds else None,
                {"judge": (judge, judge_api_base), "user": (user_model, user_api_base)},
            )
            scores, warnings = asyncio.run(
                comparison.run(
                    env or [],
                    split,
                    save,
                    BenchmarkFlags(benchmark or [], benchmark_tasks, checkout or []),
                )
            )
    if as_json:
        print_json(scores)
    else:
        print_scores(scores, details=True)
    shortfalls = _shortfalls(scores, fail_under or 0)
    for line in warnings + shortfalls:
        print(line, file=sys.stderr)
    unscored = any(
        not any(each["episodes"] for each in policy.values())
        for policy in scores["policies"].values()
    )
    if shortfalls or unscored:
        raise typer.Exit(1)
