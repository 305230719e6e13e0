"""Gives each task its noise variants: fair, recoverable, and balanced over kinds and families."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from reflex_factory.envs.protocol import EnvDefinition
from reflex_factory.episodes.case import Case
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.faults.catalog import CUES, family_weights
from reflex_factory.faults.injector import correction
from reflex_factory.schemas.errors import ServerUnavailableError
from reflex_factory.schemas.messages import Family, Kind
from reflex_factory.schemas.records import ANY_TOOL, Dropped, Strike, Task, Variant, WordingPool
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.hashing import unit

NEEDS: dict[Kind, str] = {
    "transient": "a task that leaves room for a retry within environments.max_calls",
    "committed": "a write that can be duplicated, with a read_back tool and a fact in the answer",
    "fixable": "a tool that refreshes credentials, or a text argument",
    "lasting": "a task that cannot be passed by apologising",
}


def need_of(kind: Kind, definition: EnvDefinition) -> str:
    return NEEDS[kind] if kind in definition.spec.fault_kinds else "a verifier that can judge it"


def wording_pool(task: Task) -> WordingPool:
    return "dev" if task.split == "dev" else "test" if task.split == "test" else "train"


def possible_strikes(definition: EnvDefinition, task: Task) -> Iterator[Strike]:
    spec = definition.spec
    if not task.plan:
        # With no path to put a fault on, only one that a retry always cures is known to be fair.
        for family in CUES["transient"]:
            yield Strike(tool=ANY_TOOL, occurrence=0, family=family, kind="transient")
    for index, step in enumerate(task.plan):
        occurrence = sum(earlier.name == step.name for earlier in task.plan[:index])
        for kind, cues in CUES.items():
            for family, cue in cues.items():
                unsupported = (
                    kind not in spec.fault_kinds
                    or (kind == "committed" and not spec.traits(step.name).read_back)
                    or (cue == "expired" and spec.refresh_tool in (None, step.name))
                    or (cue in ("moved", "rejected") and not correction(step, cue, spec, ""))
                )
                if not unsupported:
                    yield Strike(tool=step.name, occurrence=occurrence, family=family, kind=kind)


async def unfairness(case: Case) -> str | None:
    """Why a variant must not be used, if there is a reason."""
    if not case.task.plan:
        blind = case.variant.strike and case.variant.strike.kind != "transient"
        return "with no reference plan it cannot be shown recoverable" if blind else None
    recovery = await case.run(ScriptedAgent(case))
    if recovery.exclusion and case.definition.spec.mcp:
        raise ServerUnavailableError(recovery.exclusion)
    if not recovery.success:
        return "the scripted recovery fails"
    strike = case.variant.strike
    if strike is None:
        return None
    if not any(
        message.fault and message.fault.kind == strike.kind for message in recovery.messages
    ):
        return "the fault misses the reference path"
    if (await case.run(ScriptedAgent(case, "apology"))).success:
        return "a bare apology passes"
    if strike.kind == "committed" and (await case.run(ScriptedAgent(case, "always-retry"))).success:
        return "the write cannot be duplicated"
    return None


class _Balance:
    """Prefers the rarest kind, then the rarest family. Later tasks never change earlier choices."""

    def __init__(self, weights: dict[Family, float]) -> None:
        self._weights = weights
        self._kinds: Counter[Kind] = Counter()
        self._families: Counter[Family] = Counter()
        self._cues: Counter[tuple[str, str]] = Counter()

    def rank(self, strike: Strike) -> tuple[float, ...]:
        family_load = (self._families[strike.family] + 1) / self._weights[strike.family]
        return self._kinds[strike.kind], family_load, self._cues[_trigger(strike)]

    def add(self, strike: Strike) -> None:
        self._kinds[strike.kind] += 1
        self._families[strike.family] += 1
        self._cues[_trigger(strike)] += 1


def _trigger(strike: Strike) -> tuple[str, str]:
    return strike.tool, CUES[strike.kind][strike.family]


async def draw_variants(
    definition: EnvDefinition, tasks: list[Task], settings: Settings
) -> tuple[list[Variant], list[Dropped]]:
    faults = settings.faults
    weights = family_weights(faults.families)
    balances: dict[str, _Balance] = defaultdict(lambda: _Balance(weights))
    variants: list[Variant] = []
    dropped = []
    for task in tasks:
        pool = wording_pool(task)
        clean = Variant(id=f"{task.id}/clean", env_id=task.env_id, task_id=task.id)
        drawn = [clean]
        balance = balances[task.split]
        options = [each for each in possible_strikes(definition, task) if each.kind in faults.kinds]
        options.sort(key=lambda strike: unit(settings.seed, task.id, strike))
        while options and len(drawn) <= faults.variants:
            strike = min(options, key=balance.rank)
            options.remove(strike)
            variant = Variant(
                id=f"{task.id}/{strike.kind}-{strike.family}-{strike.tool}-{strike.occurrence}",
                env_id=task.env_id,
                task_id=task.id,
                strike=strike,
                seed=settings.seed,
                # Evaluation has exactly one fault, so that a result belongs to one kind.
                rate=faults.rate if pool == "train" else 0.0,
                spare_recovery=faults.spare_recovery,
                wordings=pool,
            )
            case = Case(definition, task, variant, settings.environments.max_calls)
            if reason := await unfairness(case):
                dropped.append(Dropped(id=variant.id, env_id=task.env_id, reason=reason))
            else:
                drawn.append(variant)
                balance.add(strike)
        if reason := await unfairness(
            Case(definition, task, clean, settings.environments.max_calls)
        ):
            detail = "its plan may be longer than environments.max_calls"
            dropped.append(Dropped(id=clean.id, env_id=task.env_id, reason=reason, detail=detail))
        else:
            variants += drawn
    used = {variant.strike.kind for variant in variants if variant.strike}
    dropped += [
        Dropped(
            id=f"{definition.id}/{kind}",
            env_id=definition.id,
            reason=f"kind {kind} skipped",
            detail=f"needs {need_of(kind, definition)}",
        )
        for kind in faults.kinds
        if kind not in used
    ]
    return variants, dropped
