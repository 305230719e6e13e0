"""Runs policies on the same cases, one after another."""

from dataclasses import dataclass
from pathlib import Path

from reflex_factory.episodes.agent_command import open_actor
from reflex_factory.episodes.case import Case
from reflex_factory.evaluation.detection import with_detection
from reflex_factory.evaluation.scores import Results
from reflex_factory.evaluation.strategies.inputs import StrategyInputs
from reflex_factory.evaluation.strategies.player import Player, advantages
from reflex_factory.models.cost import price_of
from reflex_factory.models.hub import ModelHub
from reflex_factory.models.sources import weights_hash
from reflex_factory.runtime.progress import progress_bar, tracked
from reflex_factory.schemas.evaluations import TRAINED_ON, Manifest, PolicyFacts, TrainedOn
from reflex_factory.schemas.model_settings import ModelSettings, PoolMember, Sampling
from reflex_factory.schemas.records import Split, Strategy
from reflex_factory.schemas.settings import EvaluateSettings, Settings
from reflex_factory.store.atomic import read_json


@dataclass(frozen=True)
class Policy:
    name: str
    model: ModelSettings
    strategy: Strategy | None = None
    # Added to the system prompt.
    instructions: str = ""

    @property
    def is_agent(self) -> bool:
        return isinstance(self.model, PoolMember) and bool(self.model.agent)


def embedded_policy(
    name: str, source: str, sampling: EvaluateSettings, strategy: Strategy | None = None
) -> Policy:
    shared = sampling.model_dump(include=set(Sampling.model_fields))
    return Policy(name, ModelSettings(name=f"local/{source}", bfloat16=True, **shared), strategy)


def trained_on(source: str | Path) -> TrainedOn | None:
    path = Path(source) / TRAINED_ON
    return TrainedOn.model_validate(read_json(path)) if path.is_file() else None


def _facts(policy: Policy, cases: list[Case], settings: Settings) -> PolicyFacts:
    model = policy.model
    source = model.name.removeprefix("local/") if model.embedded else None
    trained = trained_on(source) if source else None
    if policy.strategy in ("skills", "expel"):
        # These learn from the training tasks as well, only not into weights.
        earlier = trained or TrainedOn()
        kinds = {*settings.faults.kinds, *settings.faults.user_noise, *earlier.kinds}
        tasks = [case.task.id for case in cases if case.task.split == "sft"]
        trained = TrainedOn(tasks=tasks + earlier.tasks, kinds=sorted(kinds))
    if trained:
        scored = {case.task.id for case in cases}
        trained = trained.model_copy(update={"tasks": sorted(scored & set(trained.tasks))})
    engine = "embedded" if model.embedded else model.api_base or model.name.partition("/")[0]
    return PolicyFacts(
        engine="agent" if policy.is_agent else engine,
        advantages=advantages(policy.strategy, settings.strategies)
        + ["instructions in its prompt"] * bool(policy.instructions),
        trained_on=trained,
        price=None if policy.is_agent else price_of(model),
        weights=weights_hash(source) if source else None,
    )


def manifest_of(
    policies: list[Policy], scopes: dict[str, list[Case]], split: Split, settings: Settings
) -> Manifest:
    cases = [case for cases in scopes.values() for case in cases]
    judge = settings.models.judge
    return Manifest(
        split=split,
        max_calls=settings.environments.max_calls,
        sampling=policies[0].model.model_dump(include=set(Sampling.model_fields) - {"concurrency"})
        | {"seed": settings.seed},
        judge=judge.name if judge else None,
        scopes={
            scope: {case.task.env_id: case.task.env_id for case in cases}
            for scope, cases in scopes.items()
        },
        policies={policy.name: _facts(policy, cases, settings) for policy in policies},
    )


async def run_policies(
    policies: list[Policy],
    cases: list[Case],
    settings: Settings,
    models: ModelHub,
    inputs: StrategyInputs,
) -> Results:
    trials = [(case, trial) for case in cases for trial in range(settings.evaluate.trials)]
    runs = {}
    if any(policy.strategy == "skills" for policy in policies):
        # An environment with no skill stops the run before anything is paid for.
        for case in cases:
            inputs.skill_context(case)
    # A model's strategies run together, so that only one set of weights is in memory.
    for model in {policy.model.model_dump_json(): policy.model for policy in policies}.values():
        player = Player(open_actor(models, model), inputs, settings.strategies)
        for policy in (each for each in policies if each.model == model):
            with progress_bar(f"evaluate {policy.name}"):
                runs[policy.name] = await tracked(
                    player.play(case, policy.strategy, policy.name, n, None, policy.instructions)
                    for case, n in trials
                )
        await models.unload()
    if judge := settings.models.judge:
        with progress_bar("judge"):
            for name, unjudged in runs.items():
                runs[name] = await tracked(
                    with_detection(run, models.get(judge)) for run in unjudged
                )
    return {
        policy.name: [(case, run) for (case, _), run in zip(trials, runs[policy.name], strict=True)]
        for policy in policies
    }
