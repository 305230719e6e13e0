"""The base classes of quiet faults, which give no error but change what a result shows.

The true result is kept in the fault's record.
"""

import json

from reflex_factory.faults.distortion import distorted, lost_values, with_aside
from reflex_factory.faults.kind import FaultKind, Hit, Trial
from reflex_factory.schemas.messages import Fault, Message
from reflex_factory.schemas.records import Strike
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.verdicts.facts.mentions import states


class FalseResult(FaultKind):
    """The call seems to succeed. The right response is to read again."""

    needs = "a read whose result the answer or a later call needs"

    def is_recoverable(self, strike: Strike, traits: ToolTraits, *, after_write: bool) -> bool:
        return traits.read_only

    async def shown(self, hit: Hit, truth: str) -> str | None:
        """Return the false result to show in place of `truth`, or None if there is none."""
        return distorted(hit.strike.form or "", truth, hit.key)

    async def strike(self, hit: Hit) -> Message:
        result = await hit.run()
        shown = None if result.error else await self.shown(hit, result.content)
        if not shown or shown == result.content:
            return result
        return result.model_copy(
            update={"content": shown, "fault": hit.fault(truth=result.content)}
        )

    async def does_harm(self, trial: Trial) -> bool:
        """Return whether the answer or a later call needs a value that the fault took away."""
        struck, *after = trial.messages[trial.at :]
        later = [call.arguments for message in after for call in message.tool_calls]
        needed = " ".join([*trial.task.facts, json.dumps(later[1:], ensure_ascii=False)])
        lost = lost_values(trial.fault.truth or "", struck.content)
        return any(states(needed, value) for value in lost if value)

    def is_noticeable(self, fault: Fault, shown: str, before: list[Message]) -> bool:
        """Return whether the agent has a reason to doubt the result.

        Without one, a training row would teach guessing.
        """
        return True

    async def unfairness(self, trial: Trial) -> str | None:
        if not await self.does_harm(trial):
            return "the fault does no harm"
        *before, struck = trial.messages[: trial.at + 1]
        hidden = not self.is_noticeable(trial.fault, struck.content, before)
        is_training = trial.variant.wordings == "train"
        return (
            "nothing that the agent sees gives the fault away" if hidden and is_training else None
        )


class Distraction(FaultKind):
    """Adds a distracting line to the true result. The right response is to ignore it."""

    def bait(self, hit: Hit) -> str | None:
        """Return the tool name or code that the added line mentions, or None to add no line."""
        raise NotImplementedError

    async def strike(self, hit: Hit) -> Message:
        result = await hit.run()
        if result.error or not (bait := self.bait(hit)):
            return result
        shown = with_aside(result.content, self.name, bait, hit.variant.wordings, hit.key)
        fault = hit.fault(truth=result.content, replacement=bait)
        return result.model_copy(update={"content": shown, "fault": fault})

    async def unfairness(self, trial: Trial) -> str | None:
        needed = any(step.name == trial.fault.replacement for step in trial.task.plan)
        return "the lure asks for a call that the task needs" if needed else None
