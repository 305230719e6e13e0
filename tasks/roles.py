"""Tries the models that stages will call, so that a wrong key does not show days into a run."""

from collections.abc import Iterable

from reflex_factory.models.hub import ModelHub
from reflex_factory.models.tool_check import calls_tools, check_reply
from reflex_factory.progress import together
from reflex_factory.schemas.errors import BudgetSpentError, FactoryError
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.schemas.settings import Settings


def endpoint_roles(settings: Settings, stage: str) -> dict[str, ModelSettings]:
    """By their place under `models`. The builder is left out, since few runs call it."""
    roles = settings.models
    pool = {f"pool.{position}": member for position, member in enumerate(roles.pool)}
    analyzer = roles.analyzer if settings.mine.analyzer == "llm" else None
    used: dict[str, dict[str, ModelSettings | None]] = {
        "faults": {"user": roles.user},
        "sample": {**pool, "policy": roles.policy, "judge": roles.judge},
        "pair": {"policy": roles.policy},
        "mine": {"policy": roles.policy, "analyzer": analyzer},
        "synthesize": {"policy": roles.policy, "user": roles.user},
        "evaluate": {"judge": roles.judge},
    }
    return {name: role for name, role in used.get(stage, {}).items() if role and not role.embedded}


async def check_actor(models: ModelHub, settings: ModelSettings) -> None:
    if settings.check_tools and not await calls_tools(models.get(settings)):
        raise FactoryError(
            f"{settings.name} did not call a tool when asked to, so every episode would fail. "
            "Start its server with a tool parser (vLLM: --enable-auto-tool-choice "
            "--tool-call-parser NAME), raise its max_tokens if it thinks first, or set "
            "check_tools: false for it in params.yaml."
        )


async def check_roles(models: ModelHub, settings: Settings, stages: Iterable[str]) -> None:
    async def check(name: str, role: ModelSettings) -> None:
        acts = name.startswith(("pool", "policy")) and role.check_tools
        try:
            await (check_actor(models, role) if acts else check_reply(models.get(role)))
        except BudgetSpentError:
            raise
        except FactoryError as error:
            raise FactoryError(f"models.{name}: {error}") from error

    roles = {name: role for each in stages for name, role in endpoint_roles(settings, each).items()}
    await together(check(name, role) for name, role in roles.items())
