"""About how many calls and dollars the stale stages would take.

Sampling is counted: the free stages are run in memory, and stored episodes are replayed. Later
stages depend on what the models will do, so they are reckoned from the settings, with the pool
assumed to fail every faulted variant.
"""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.evaluation.selection import MAIN, scoped_cases, select_cases
from reflex_factory.evaluation.standalone import load_cases
from reflex_factory.faults.catalog import Catalog, cue_of
from reflex_factory.models.allowance import guessed_tokens
from reflex_factory.models.cost import dollars, price_of
from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.messages import Usage
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.store.tables import WORDINGS
from reflex_factory.tasks.sample import earlier_runs, wanted_episodes
from reflex_factory.tasks.stage_run import StageRun
from reflex_factory.workspace.paths import Workspace

REPLY_TOKENS = 60
# From a failure's snapshot: a recovery's call and an answer.
CALLS_FROM_SNAPSHOT = 2
PAIRS_READ = 3


@dataclass(frozen=True)
class Spending:
    """With no model, the calls go to local weights."""

    model: ModelSettings | None
    calls: float
    case: Case


def totals(spending: list[Spending]) -> dict[str, Any]:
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


def _calls(case: Case) -> int:
    """The plan, a recovery, and an answer to each request."""
    return max(1, len(case.task.plan)) + bool(case.variant.strike) + 1 + len(case.task.follow_ups)


class Forecast:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.settings
        self._books: dict[str, CaseSet] = {}
        # By environment, the variants that will be sampled anew.
        self._resampled: dict[str, set[str]] = {}

    async def _book(self, env_id: str) -> CaseSet:
        if env_id not in self._books:
            workspace = self._workspace
            catalog = Catalog(
                workspace.read(WORDINGS, LOGS) if workspace.has(WORDINGS, LOGS) else []
            )
            workspace.close(env_id)
            self._books[env_id] = await load_cases(
                workspace.folders[env_id], self._settings, catalog
            )
        return self._books[env_id]

    async def _sample(self, run: StageRun, book: CaseSet) -> list[Spending]:
        roles, earlier = self._settings.models, earlier_runs(run, book.definition.id)
        due = [
            each
            for position in range(len(roles.pool))
            for each in wanted_episodes(run, book, position)
            if not await each.kept(earlier)
        ]
        self._resampled[book.definition.id] = {each.case.variant.id for each in due}
        judged = [Spending(roles.judge, 1, each.case) for each in due if roles.judge]
        return judged + [Spending(each.member, _calls(each.case), each.case) for each in due]

    def _after_sampling(self, stage: str, book: CaseSet, *, own: bool) -> list[Spending]:
        settings, roles = self._settings, self._settings.models
        sampled, everything = book.split("sft", settings.sample.tasks), book.split("sft")
        due = [
            each
            for each in sampled
            if own or each.variant.id in self._resampled.get(book.definition.id, ())
        ]
        if not (failed := [each for each in due if each.variant.strike]):
            return []
        share, case, calls = len(due) / len(sampled), failed[0], fmean(map(_calls, failed))
        pairs = (
            sum(bool(each.variant.strike) for each in sampled)
            * len(roles.pool)
            * settings.sample.trials
        )

        def capped(count: int, cap: int | None) -> float:
            return share * min(count, count if cap is None else cap)

        if stage == "pair":
            retries = (
                capped(pairs // len(roles.pool), settings.pair.reflexion_variants)
                * settings.pair.reflexion_rounds
            )
            return [Spending(roles.policy, retries * (1 + calls), case)]
        if stage == "mine":
            triggers = len(
                {
                    (strike.tool, cue_of(strike))
                    for each in failed
                    if (strike := each.variant.strike)
                }
            )
            replays = min(share * pairs, triggers * settings.mine.replays)
            prompts = (
                triggers
                * PAIRS_READ
                / settings.mine.pairs_per_prompt
                * (settings.mine.analyzer == "llm")
            )
            return [
                Spending(roles.policy, replays * (CALLS_FROM_SNAPSHOT + 1), case),
                Spending(roles.analyzer, prompts, case),
            ]
        rows, faulted = settings.synthesize, sum(bool(each.variant.strike) for each in everything)
        tried = {
            "SR": capped(pairs, rows.sr) * CALLS_FROM_SNAPSHOT,
            "UR": capped(pairs, rows.ur) * CALLS_FROM_SNAPSHOT,
            "KR": capped(faulted, rows.kr) * calls,
            "OWN": capped(len(everything) - faulted, rows.own) * (calls - 1),
        }
        corrections = capped(pairs, rows.ur) * bool(roles.user and "UR" in rows.kinds)
        return [
            Spending(roles.policy, sum(tried[kind] for kind in rows.kinds), case),
            Spending(roles.user, corrections, case),
        ]

    def _scoring(self, cases: list[Case], policies: int) -> list[Spending]:
        runs, judge = policies * self._settings.evaluate.trials, self._settings.models.judge
        return [Spending(None, runs * _calls(each), each) for each in cases] + [
            Spending(judge, runs, each) for each in cases if judge
        ]

    async def of(self, run: StageRun, stale: set[str], *, own: bool) -> list[Spending]:
        """`own` says that the stage's own settings changed, so that nothing of it can be kept."""
        workspace, settings, stage = self._workspace, self._settings, run.stage
        chosen = settings.evaluate
        if stage == "evaluate":
            scopes = scoped_cases(
                [await self._book(each) for each in workspace.folders], chosen.split, settings
            )
            policies = 1 + len(workspace.trained_stages) + len(chosen.also) + len(chosen.strategies)
            return self._scoring([case for cases in scopes.values() for case in cases], policies)
        if stage == "recheck":
            books = [await self._book(each) for each in workspace.outdated_checkpoint()[1]]
            return self._scoring(
                select_cases(books, chosen.split, dict.fromkeys(MAIN, chosen.episodes)), 1
            )
        spending = []
        for env_id in (
            sorted(stale) if stage in ("faults", "sample", "pair", "mine", "synthesize") else ()
        ):
            book = await self._book(env_id)
            if stage == "faults":
                writer = settings.models.user
                spending += [
                    Spending(writer, 1 + bool(noise.reply), each)
                    for each in book
                    if writer and (noise := each.variant.user)
                ]
            elif stage == "sample":
                spending += await self._sample(run, book)
            else:
                spending += self._after_sampling(stage, book, own=own)
        return spending
