"""Pairs for each model call with sample.adaptive, against every model on every variant.

The pool is scripted, so the figure shows the scheme and not any real pool. Each of nine models
recovers from a fault with the chance sigmoid(ability - difficulty), drawn apart from the others.
Reflexion is off. Pairs are counted twice: only those of two models' runs, and then all, which adds
the failures that no model bettered, paired with the reference run at no call's cost.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from unittest.mock import patch

from benchmarks.support.figures import at_least
from benchmarks.support.workspaces import workspace_of
from reflex_factory.episodes.case import Case
from reflex_factory.episodes.scripted import Habit, ScriptedAgent
from reflex_factory.models.ledger import read_spent
from reflex_factory.models.protocol import Request
from reflex_factory.schemas.messages import Message
from reflex_factory.store.hashing import pick, unit
from reflex_factory.store.tables import PAIRS
from tests.support.stages import run_stages

ABILITIES = [-2 + step / 2 for step in range(9)]
DIFFICULTY = NormalDist(0, 1.5)
FAILINGS: list[Habit] = ["apology", "apology", "always-retry"]


@dataclass
class Graded:
    name: str
    cases: dict[str, Case]

    async def reply(self, request: Request) -> Message:
        asked = request.messages[1].content
        error = next((each.content for each in request.messages if each.fault), None)
        margin = ABILITIES[int(self.name[-1])] - DIFFICULTY.inv_cdf(unit(asked, error))
        able = unit(asked, error, self.name) < 1 / (1 + math.exp(-margin))
        habit = "reference" if able else pick(FAILINGS, asked, self.name)
        return await ScriptedAgent(self.cases[asked], habit).reply(request)

    async def close(self) -> None:
        pass


@dataclass(frozen=True)
class Yield:
    calls: int
    pairs: int
    from_reference: int
    variants: int
    # Each environment's families that have a pair.
    covered: set[tuple[str, str | None]]

    def __str__(self) -> str:
        return (
            f"{self.calls:,} calls, {self.pairs:,} pairs of two models on {self.variants} variants "
            f"in {len(self.covered)} families, {self.from_reference} with the reference"
        )


def sampled(order: list[int], *, adaptive: bool) -> Yield:
    pool = [{"name": f"openai/m{number}"} for number in order]
    sample = {"tasks": None, "adaptive": adaptive}
    pair = {"reflexion_variants": 0}
    with workspace_of(3, pool, sample=sample, pair=pair) as root:
        cases = [
            case
            for case_set in run_stages(root, "faults").case_sets().values()
            for case in case_set
        ]
        asked = {case.task.instruction: case for case in cases}
        with patch("reflex_factory.models.hub._load", lambda role, _: Graded(role.name, asked)):
            workspace = run_stages(root, "pair")
        every, calls = list(workspace.records(PAIRS)), read_spent(workspace.spent).calls
    pairs = [pair for pair in every if pair.success_source == "pool"]
    paired = {pair.variant_id for pair in pairs}
    covered = {
        (case.task.env_id, case.variant.strike.family)
        for case in cases
        if case.variant.strike and case.variant.id in paired
    }
    return Yield(calls, len(pairs), len(every) - len(pairs), len(paired), covered)


def main() -> None:
    whole = sampled(list(range(9)), adaptive=False)
    print(f"every model: {whole}")
    orders = {"weakest first": list(range(9)), "shuffled": sorted(range(9), key=unit)}
    for name, order in orders.items():
        found = sampled(order, adaptive=True)
        print(f"{name}: {found}; {len(whole.covered - found.covered)} families lost")
        saving = whole.calls / found.calls
        share = (found.pairs + found.from_reference) / (whole.pairs + whole.from_reference)
        at_least("  pairs of two models a call", saving * found.pairs / whole.pairs, 3, "x")
        at_least("  all pairs a call", saving * share, 3, "x")


if __name__ == "__main__":
    main()
