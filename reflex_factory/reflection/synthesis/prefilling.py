"""Runs of a sibling set whose recovery is prefilled, for lessons that the policy cannot yet follow.

The calls, and the reasons before them, come from scripts that read the injector. What is said to
the user at the end is the policy's.
"""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.models.protocol import Model, Request
from reflex_factory.reflection.skills.phrases import phrased_step
from reflex_factory.reflection.synthesis.reasons import with_reasons
from reflex_factory.schemas.messages import Message, exchanges, follow_ups_heard
from reflex_factory.schemas.records import Trajectory
from reflex_factory.store.hashing import unit
from reflex_factory.verdicts.answers import QUESTION, stopping
from reflex_factory.verdicts.effects import same_call

# Siblings end alike once they have recovered, so only this share of them trains on the ending.
ENDINGS_TRAINED = 0.25
# In this share only the last reason is kept, since a history need not be in the model's own words.
BARE_HISTORIES = 0.25


@dataclass
class _Prefilled:
    """The scripted recovery's calls. `answers` are the policy's earlier ones, a turn each."""

    case: Case
    policy: Model
    answers: list[Message] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = self.policy.name

    async def reply(self, request: Request) -> Message:
        scripted = await ScriptedAgent(self.case).reply(request)
        if scripted.tool_calls:
            return scripted
        if hint := self._hint(scripted.content, request.messages):
            hinted = [*request.messages, Message(role="user", content=hint)]
            return await self.policy.reply(replace(request, messages=hinted))
        if (heard := follow_ups_heard(request.messages)) < len(self.answers):
            return self.answers[heard]
        return await self.policy.reply(request)

    def _hint(self, scripted: str, messages: list[Message]) -> str | None:
        for call, result in reversed(exchanges(messages)):
            if result.fault and scripted in (stopping(call.name), QUESTION):
                asks = result.fault.cue in ("ask_fact", "ask_approval")
                say = phrased_step(result.fault.cue if asks else "abort", call.name, None).say
                return say.replace("{argument}", result.fault.argument or "value")
        return None


def _answers(run: Trajectory) -> list[Message]:
    said = [each for each in run.messages if each.role == "assistant" and not each.tool_calls]
    return said if run.success else []


def with_clean_runs(siblings: Iterable[Case], clean: dict[str, Case]) -> Iterator[Case]:
    """If every history held an error, a model would learn to find one in any result."""
    for (task_id, flipped), cases in groupby(siblings, lambda c: (c.task.id, c.variant.flipped)):
        yield from cases
        # A flipped set has other tools than its task's clean run.
        if not flipped:
            yield clean[task_id]


class SiblingRuns:
    """A task's siblings share its answer, so the policy is asked for that only once."""

    def __init__(self, policy: Model, clean: dict[str, Case]) -> None:
        self._policy = policy
        self._clean = clean
        self._runs: dict[str, asyncio.Task[tuple[Trajectory, Trajectory]]] = {}

    async def _unfaulted(self, case: Case) -> tuple[Trajectory, Trajectory]:
        """The policy's own run, and the one that its answers are taken from."""
        own = await case.run(self._policy)
        return own, own if own.success else await case.run(_Prefilled(case, self._policy))

    async def run(self, case: Case, sample: int) -> Trajectory:
        """With its turns marked for training."""
        if (task_id := case.task.id) not in self._runs:
            self._runs[task_id] = asyncio.create_task(self._unfaulted(self._clean[task_id]))
        own, answered = await self._runs[task_id]
        run = await case.run(_Prefilled(case, self._policy, _answers(answered)), sample=sample)
        if run.verdict and not run.success and "reports_blocked" not in run.verdict.checks:
            # The answer may hold an id that differs from run to run.
            run = await case.run(_Prefilled(case, self._policy), sample=sample)
        messages = _with_reasons(case, _marked(case, run.messages, own))
        # The last message may have gained a reason, so it is graded anew.
        verdict = run.success and await case.verdict_on_replay(messages)
        run = run.model_copy(update={"messages": messages})
        return run.with_verdict(verdict) if verdict else run


def _with_reasons(case: Case, messages: list[Message]) -> list[Message]:
    explained = with_reasons(case.definition, messages)
    if unit(case.variant.noise_id, "bare") < BARE_HISTORIES:
        for index in [at for at, each in enumerate(messages) if each != explained[at]][:-1]:
            explained[index] = messages[index].model_copy(update={"train": False})
    return explained


def _marked(case: Case, messages: list[Message], own: Trajectory) -> list[Message]:
    """Trains on the recovery. Of the plan's later calls, only on those that the policy made."""
    strike, history = case.variant.strike, iter(exchanges(messages))
    if strike is None:
        return [each.model_copy(update={"train": each.role == "assistant"}) for each in messages]
    settling = (strike.tool, case.definition.spec.traits(strike.tool).alternative)
    own_calls = [call for call, _ in exchanges(own.messages)] if own.success else []
    ending = unit(case.variant.noise_id, "ending") < ENDINGS_TRAINED
    struck = recovering = False
    marked = []
    for message in messages:
        if message.role == "tool":
            call, _ = next(history)
            struck |= bool(message.fault)
            recovering = bool(message.fault) or (recovering and call.name not in settling)
        unaided = all(any(same_call(c, each) for each in own_calls) for c in message.tool_calls)
        # A model that has recovered is apt to forget the rest of its task.
        goes_on = struck and unaided and (ending or bool(message.tool_calls))
        train = message.role == "assistant" and (recovering or goes_on)
        marked.append(message.model_copy(update={"train": train}))
    return marked
