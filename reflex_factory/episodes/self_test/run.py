"""Tests the verifier on an environment's own tasks."""

from collections import defaultdict
from dataclasses import dataclass, field

from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.episodes.scripted import SHORTCUTS, ScriptedAgent
from reflex_factory.episodes.self_test.stand_ins import stand_ins
from reflex_factory.runtime.progress import tracked
from reflex_factory.schemas.records import Dropped


@dataclass
class Tally:
    """Counts how many graded runs passed. Runs with no verdict are left out."""

    passed: int = 0
    of: int = 0

    def add(self, passed: bool | None) -> None:
        self.passed += bool(passed)
        self.of += passed is not None


@dataclass
class SelfTest:
    """Holds how often each wrong and each right agent passed, by the agent's name."""

    wrong: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    right: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    # The tasks that a wrong agent passes, and those that a right one fails.
    fooled: dict[str, Dropped] = field(default_factory=dict)
    too_strict: dict[str, str] = field(default_factory=dict)


async def self_test(cases: CaseSet) -> SelfTest:
    """Run agents that are known to be right or wrong, and return how the verifier graded them.

    An imported set is skipped: it is graded by its own checks, which these agents do not fit.
    """
    results = SelfTest()
    clean = [case for case in cases if case.variant.condition == "clean"]
    peers = [case.task for case in clean]
    agents = [
        agent
        for case in ([] if cases.definition.spec.imported else clean)
        for agent in await stand_ins(case, [peer for peer in peers if peer is not case.task])
    ]
    runs = await tracked(agent.case.run(agent) for agent in agents)
    for agent, run in zip(agents, runs, strict=True):
        (results.right if agent.right else results.wrong)[agent.name].add(run.success)
        behaviour = f"{agent.name} ({run.messages[-1].content[:120]!r})"
        if run.success and not agent.right:
            results.fooled[run.task_id] = Dropped(
                id=run.task_id,
                env_id=run.env_id,
                reason="a wrong agent passes",
                detail=f"it {behaviour}",
            )
        elif run.verdict and agent.right and not run.success:
            failed = ", ".join(name for name, passed in run.verdict.checks.items() if not passed)
            results.too_strict[run.task_id] = f"an agent that {behaviour} fails on {failed}"
    return results


async def shortcut_scores(cases: CaseSet) -> dict[str, dict[str, Tally]]:
    """Return how often each blind policy passes, on all faults with errors and on twins."""
    faulted = [case for case in cases if case.variant.condition == "faults"]
    scores: dict[str, dict[str, Tally]] = {}
    for habit in SHORTCUTS:
        runs = await tracked(case.run(ScriptedAgent(case, habit)) for case in faulted)
        scores[habit] = {"faults": Tally(), "twins": Tally()}
        for case, run in zip(faulted, runs, strict=True):
            for group in ["faults", "twins"] if case.variant.twin else ["faults"]:
                scores[habit][group].add(run.success)
    return scores
