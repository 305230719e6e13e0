"""Runs a case with a model under any strategy."""

import asyncio
from functools import partial

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.loop import Context, with_system_note
from reflex_factory.episodes.recovering import Recovering, Wrapper
from reflex_factory.evaluation.strategies.expel import Experience, gather_experience
from reflex_factory.evaluation.strategies.inputs import StrategyInputs
from reflex_factory.evaluation.strategies.self_refine import SelfRefining
from reflex_factory.models.cost import Metered, added
from reflex_factory.models.protocol import Model, is_agent
from reflex_factory.protect.checks.guard import Guard
from reflex_factory.reflection.pairing.reflexion import try_again
from reflex_factory.reflection.sampling.adaptive import Fork
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.errors import ModelUnavailableError
from reflex_factory.schemas.records import STRATEGIES, Strategy, Trajectory
from reflex_factory.schemas.settings import StrategySettings


def split_strategy(name: str) -> tuple[str, Strategy | None]:
    """Return the model's name and any strategy in MODEL or MODEL+STRATEGY."""
    model, _, word = name.rpartition("+")
    strategy = next((known for known in STRATEGIES if known == word and model), None)
    return (model, strategy) if strategy else (name, None)


def advantages(strategy: Strategy | None, settings: StrategySettings) -> list[str]:
    """Return what a strategy gets beyond one plain attempt, which a deployed agent may lack."""
    if strategy in ("retry", "reflexion", "control"):
        return [f"up to {settings.rounds + 1} attempts", "sees the verifier's verdict"]
    return {
        "expel": ["learns from verified training tasks"],
        "skills": ["skills in context"],
        "guard": ["guard in front"],
        "recover": ["recovery in front"],
    }.get(strategy or "", [])


class Player:
    """Plays cases with one model, under any strategy.

    The strategies that retry all start from the same plain attempt, so they differ only in what
    follows it.
    """

    def __init__(self, model: Model, inputs: StrategyInputs, settings: StrategySettings) -> None:
        self._model = model
        self._inputs = inputs
        self._settings = settings
        self._plain: dict[tuple[str, int], Trajectory] = {}
        self._experience: asyncio.Future[Experience] | None = None

    async def play(
        self,
        case: Case,
        strategy: Strategy | None,
        label: str,
        trial: int,
        fork: Fork | None = None,
        instructions: str = "",
    ) -> Trajectory:
        """Play one trial of a case, and return its trajectory with `label` as the model's name.

        A model with no strategy continues from `fork` if one is given. An outage gives an excluded
        trajectory.
        """
        plain = not strategy and not is_agent(self._model)
        try:
            forked = fork and plain and await self._from_fork(case, fork, trial)
            run = forked or await self._run(case, strategy, trial, instructions)
        except ModelUnavailableError as error:
            run = case.excluded(case.opening(), error)
        return run.model_copy(update={"id": f"{case.variant.id}/{label}#{trial}", "model": label})

    async def _from_fork(self, case: Case, fork: Fork, trial: int) -> Trajectory:
        """Play the rest of an episode, from a point in another trajectory."""
        run = await case.run(model := Metered(self._model), start=fork.start, sample=trial)
        return run.model_copy(update={"usage": model.usage, "forked_from": fork.source})

    async def _run(
        self, case: Case, strategy: Strategy | None, trial: int, instructions: str
    ) -> Trajectory:
        """Play a whole episode under the strategy, and record the tokens that it took."""
        model, settings = Metered(self._model), self._settings
        if instructions:
            context = partial(with_system_note, note=instructions)
            run = await case.run(model.actor, context=context, sample=trial)
            return run.model_copy(update={"usage": model.usage})
        if strategy is None or strategy in ("retry", "reflexion", "control"):
            key = (case.variant.id, trial)
            if key not in self._plain:
                plain = await case.run(model.actor, sample=trial)
                self._plain[key] = plain.model_copy(update={"usage": model.usage})
                model.usage = None
            first = self._plain[key]
            if strategy is None or first.success is not False:
                return first
            run = await try_again(
                case, model.actor, first, settings.rounds, strategy, settings.memory
            )
            return run.model_copy(update={"usage": added(first.usage, model.usage)})
        run = await case.run(
            SelfRefining(model) if strategy == "self_refine" else model.actor,
            context=await self._context(case, strategy),
            sample=trial,
            wrapper=await self._wrapper(case, strategy),
        )
        return run.model_copy(update={"usage": model.usage})

    async def _wrapper(self, case: Case, strategy: Strategy) -> Wrapper | None:
        """Return what the strategy puts in front of the tools, if anything."""
        if strategy == "recover":
            return partial(Recovering, toolbox=case.definition, advisor=self._inputs.advisor(case))
        return partial(Guard, rules=await self._inputs.rules(case)) if strategy == "guard" else None

    async def _context(self, case: Case, strategy: Strategy) -> Context:
        """Return the function that adds the strategy's text to each request."""
        if strategy == "skills":
            return self._inputs.skill_context(case)
        note = render_prompt(__file__, "check") if strategy == "check" else ""
        if strategy == "expel":
            if self._experience is None:
                cases = self._inputs.training_cases(self._settings.expel_tasks)
                self._experience = asyncio.ensure_future(
                    gather_experience(cases, self._model, self._settings.rounds)
                )
            note = (await self._experience).note_for(case.task)
        return partial(with_system_note, note=note) if note else list
