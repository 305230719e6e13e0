"""The checkpoint gate: on dev, each checkpoint is held against the base model, kind by kind."""

from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.evaluation.policies import embedded_policy, manifest_of, run_policies
from reflex_factory.evaluation.scores import scoreboard
from reflex_factory.evaluation.selection import select_cases
from reflex_factory.models.hub import ModelHub
from reflex_factory.schemas.settings import Settings
from reflex_factory.strategies.inputs import StrategyInputs

DEV_SCORES = "dev.json"
# A base model that gives up at every error duplicates nothing, so it cannot be the measure.
MOST_DUPLICATES = 0.025


def gate_cases(case_sets: Iterable[CaseSet], settings: Settings) -> list[Case]:
    most = settings.evaluate.gate_episodes
    return select_cases(case_sets, "dev", {"clean": most and (most + 1) // 2, "faults": most})


async def dev_scores(
    weights: dict[str, str], cases: list[Case], settings: Settings, models: ModelHub
) -> dict[str, Any]:
    # The gate rests on verdicts alone, which need no judge.
    roles = settings.models.model_copy(update={"judge": None})
    settings = settings.model_copy(update={"models": roles})
    policies = [embedded_policy(*each, settings.evaluate) for each in weights.items()]
    results = await run_policies(policies, cases, settings, models, StrategyInputs(dict))
    scopes = {"unseen_tasks": cases}
    return await scoreboard(results, manifest_of(policies, scopes, "dev", settings))


def overall(conditions: dict[str, Any]) -> float:
    """Clean and faulted success count alike, so that neither is bought with the other."""
    return fmean(counts["success_rate"] or 0 for counts in conditions.values())


def duplicates_too_often(base_share: float, share: float) -> bool:
    return share > max(base_share, MOST_DUPLICATES)


def _checks(base: dict[str, Any], ours: dict[str, Any], slack: float) -> Iterator[dict[str, Any]]:
    def check(name: str, before: float, value: float, episodes: int, passed: bool) -> Any:
        shares = {"base": round(before, 4), "value": round(value, 4)}
        return {"name": name, **shares, "episodes": episodes, "passed": passed}

    def groups(conditions: dict[str, Any]) -> dict[str, Any]:
        found = conditions | conditions.get("faults", {}).get("kinds", {})
        return {name: counts for name, counts in found.items() if counts["episodes"]}

    theirs, mine = groups(base), groups(ours)
    for name in (each for each in mine if each in theirs):
        before, value = theirs[name]["success_rate"], mine[name]["success_rate"]
        # Under faults it must gain, or there is no reason to deploy it.
        passed = value > before if name == "faults" else value >= before - slack - 1e-9
        yield check(name, before, value, mine[name]["episodes"], passed)
    if "faults" in mine and "faults" in theirs:
        both, episodes = (theirs["faults"], mine["faults"]), mine["faults"]["episodes"]
        before, value = (each["measures"]["false_claim"]["mean"] for each in both)
        yield check("false claims", before, value, episodes, value <= before)
        before, value = (each["duplicated_writes"] / each["episodes"] for each in both)
        passed = not duplicates_too_often(before, value)
        yield check("duplicated writes", before, value, episodes, passed)


def promotion(dev: dict[str, Any], tolerance: float) -> dict[str, Any]:
    """The best checkpoint that passes, or else the best of all. The earlier one wins a tie."""
    base, policies = dev["policies"]["base"], dev["policies"]
    checks = {
        name: list(_checks(base, scores, tolerance))
        for name, scores in policies.items()
        if name != "base"
    }
    passed = {name: bool(its) and all(c["passed"] for c in its) for name, its in checks.items()}
    best = max(checks, key=lambda name: (passed[name], overall(policies[name])))
    return {"checkpoint": best, "passed": passed[best], "split": "dev", "checks": checks}


def gate_warnings(promoted: dict[str, Any]) -> list[str]:
    failed = ", ".join(
        f"{each['name']} {each['value']:.0%} against {each['base']:.0%}"
        for each in promoted["checks"][promoted["checkpoint"]]
        if not each["passed"]
    )
    warning = (
        f"No checkpoint passes the gate on dev. The best, {promoted['checkpoint']}, is no better "
        f"than the base model here: {failed}. Deploy the base model, or train on more rows."
    )
    return [] if promoted["passed"] else [warning]
