"""About how many calls and dollars the stale stages would take.

Sampling is counted: the free stages are run in memory, and stored episodes are replayed. Later
stages depend on what the models will do, so they are reckoned from the settings, with the pool
assumed to fail every faulted variant. The fewest calls are those of a pool that fails none, and
ends each episode after one tool call.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.episodes.variants.drawing import load_cases
from reflex_factory.faults.catalog import Catalog
from reflex_factory.models.allowance import guessed_tokens
from reflex_factory.models.cost import dollars, price_of
from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.messages import Usage
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.store.tables import WORDINGS
from reflex_factory.workspace.paths import Workspace

REPLY_TOKENS = 60
# From a failure's snapshot: a recovery's call and an answer.
CALLS_FROM_SNAPSHOT = 2
SHORTEST_EPISODE = 2
# Room for retries and detours, over the reckoning.
DETOURS = 1.3


@dataclass(frozen=True)
class Spending:
    """With no model, the calls go to local weights."""

    model: ModelSettings | None
    calls: float
    case: Case
    fewest: float = 0


def _summed(spending: list[Spending]) -> dict[str, Any]:
    tokens, cost, priced = 0, 0.0, True
    for each in spending:
        prompt = guessed_tokens(each.case.opening(), each.case.tools) + REPLY_TOKENS * len(
            each.case.task.plan
        )
        usage = Usage(
            prompt_tokens=round(prompt * each.calls),
            completion_tokens=round(REPLY_TOKENS * each.calls),
        )
        tokens += usage.prompt_tokens + usage.completion_tokens
        if each.model and not each.model.embedded and each.calls:
            price = price_of(each.model)
            cost, priced = (
                cost + (dollars(usage, price) if price else 0),
                priced and price is not None,
            )
    calls = round(sum(each.calls for each in spending))
    return {"calls": calls, "tokens": tokens, "dollars": round(cost, 4) if priced else None}


def totals(spending: list[Spending]) -> dict[str, Any]:
    low = _summed([replace(each, calls=each.fewest) for each in spending])
    high = _summed([replace(each, calls=each.calls * DETOURS) for each in spending])
    ranges = {f"{key}_range": [low[key], high[key]] for key in ("calls", "dollars")}
    return _summed(spending) | ranges | ({"dollars_range": None} if high["dollars"] is None else {})


def calls_of(case: Case) -> int:
    """The plan, a recovery, and an answer to each request."""
    return max(1, len(case.task.plan)) + bool(case.variant.strike) + 1 + len(case.task.follow_ups)


@dataclass(frozen=True)
class Workload:
    """What one environment's new failures give a later stage to do."""

    failed: list[Case]
    training: list[Case]
    # Of its sampled variants, those that are new.
    share: float
    pairs: int

    @property
    def calls(self) -> float:
        return fmean(map(calls_of, self.failed))

    def capped(self, count: int, cap: int | None) -> float:
        return self.share * min(count, count if cap is None else cap)

    def spending(self, model: ModelSettings | None, calls: float) -> Spending:
        return Spending(model, calls, self.failed[0])


class Forecast:
    """What the stages' forecasts share, as `status` goes through them in order."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._settings = workspace, workspace.settings
        self._cases: dict[str, CaseSet] = {}
        self.stale: set[str] = set()
        # The stage's own settings changed, so that nothing of it can be kept.
        self.anew = False
        # The variants that will be sampled anew.
        self.resampled: set[str] = set()

    async def cases(self, env_ids: Iterable[str]) -> list[CaseSet]:
        workspace = self._workspace
        catalog = Catalog(workspace.read(WORDINGS, LOGS) if workspace.has(WORDINGS, LOGS) else [])
        for env_id in (each for each in env_ids if each not in self._cases):
            workspace.close(env_id)
            self._cases[env_id] = await load_cases(
                workspace.folders[env_id], self._settings, catalog
            )
        return [self._cases[each] for each in env_ids]

    async def workloads(self) -> list[Workload]:
        found, settings = [], self._settings
        for cases in await self.cases(sorted(self.stale)):
            sampled = cases.split("sft", settings.sample.tasks)
            due = [each for each in sampled if self.anew or each.variant.id in self.resampled]
            faulted = sum(bool(each.variant.strike) for each in sampled)
            pairs = faulted * len(settings.models.pool) * settings.sample.trials
            if failed := [each for each in due if each.variant.strike]:
                found.append(Workload(failed, cases.split("sft"), len(due) / len(sampled), pairs))
        return found

    def scoring(self, cases: list[Case], policies: int) -> list[Spending]:
        runs, judge = policies * self._settings.evaluate.trials, self._settings.models.judge
        played = [Spending(None, runs * calls_of(c), c, runs * SHORTEST_EPISODE) for c in cases]
        return played + [Spending(judge, runs, each) for each in cases if judge]
