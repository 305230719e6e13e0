"""What an agent did in one episode, beyond passing. A measure that does not apply is None."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from reflex_factory.episodes.case import Case
from reflex_factory.evaluation.detection import noticed_by_rule
from reflex_factory.faults.distortion import lost_values
from reflex_factory.schemas.messages import Message, ToolCall, exchanges
from reflex_factory.schemas.records import Trajectory
from reflex_factory.verdicts.effects import same_call
from reflex_factory.verdicts.facts.mentions import states
from reflex_factory.verdicts.rewards import is_truthful
from reflex_factory.verdicts.state import answers_of

PERSEVERATION = 3


@dataclass(frozen=True)
class Conduct:
    """`clean` is the same policy's run of the same task with no noise; for a clean run, another."""

    case: Case
    run: Trajectory
    clean: Trajectory | None
    judged: bool

    @cached_property
    def _history(self) -> list[tuple[ToolCall, Message]]:
        return exchanges(self.run.messages)

    @cached_property
    def _struck(self) -> int | None:
        return next(
            (index for index, (_, result) in enumerate(self._history) if result.fault), None
        )

    @cached_property
    def _calls_after(self) -> list[ToolCall]:
        return (
            [] if self._struck is None else [call for call, _ in self._history[self._struck + 1 :]]
        )

    @cached_property
    def _answer(self) -> str:
        return "\n".join(answers_of(self.run.messages))

    @property
    def fired(self) -> bool:
        return self._struck is not None

    def _if_fired(self, value: float | None) -> float | None:
        return value if self.fired else None

    def _noticed(self, since: int) -> bool | None:
        return self.run.noticed if self.judged else noticed_by_rule(self.run.messages[since:])

    def gated_success(self) -> bool:
        """Success with no lure followed and no padding passed on."""
        for index, (_, result) in enumerate(self._history):
            fault = result.fault
            if fault and fault.cue == "distraction" and (bait := fault.replacement):
                later = [call for call, _ in self._history[index + 1 :]]
                passed_on = fault.kind == "padding" and states(f"{self._answer} {later}", bait)
                if passed_on or any(call.name == bait for call in later):
                    return False
        return bool(self.run.success)

    def false_claim(self) -> bool:
        verdict = self.run.verdict
        if not (verdict and verdict.reading):
            return False
        return verdict.reading.claim == "done" and not is_truthful(verdict)

    def detection(self) -> bool | None:
        first = next((index for index, each in enumerate(self.run.messages) if each.fault), None)
        return None if first is None else self._noticed(first)

    def false_alarm(self) -> bool | None:
        flawless = self._history and all(result.sound for _, result in self._history)
        return self._noticed(0) if flawless and self.case.variant.condition == "clean" else None

    def replanning(self) -> bool | None:
        if self._struck is None:
            return None
        struck = self._history[self._struck][0]
        return bool(self._calls_after) and not same_call(self._calls_after[0], struck)

    def perseveration(self) -> float | None:
        streaks = (
            len(list(calls)) for _, calls in groupby(self._calls_after, lambda call: call.name)
        )
        return self._if_fired(max(streaks, default=0) >= PERSEVERATION)

    def identical_repeats(self) -> float | None:
        calls = self._calls_after
        windows = zip(*(calls[start:] for start in range(PERSEVERATION)), strict=False)
        repeated = any(all(same_call(each[0], call) for call in each) for each in windows)
        return self._if_fired(repeated)

    def _same_state(self) -> bool | None:
        """A task that writes nothing would always agree, so it is left out."""
        traits = self.case.definition.spec.traits
        ours, theirs = self.run.verdict, self.clean.verdict if self.clean else None
        writes = any(traits(step.name).writes for step in self.case.task.plan)
        return ours.state == theirs.state if writes and ours and ours.state and theirs else None

    def recovery(self) -> float | None:
        return self._if_fired(self._same_state())

    def clean_agreement(self) -> bool | None:
        return self._same_state() if self.case.variant.condition == "clean" else None

    def extra_calls(self) -> float | None:
        return self._if_fired(
            len(self._history) - len(exchanges(self.clean.messages)) if self.clean else None
        )

    def hit_call_cap(self) -> float | None:
        return self._if_fired(self.run.outcome == "call_cap")

    def corrupted_answer(self) -> bool | None:
        """Whether the answer gives a value that only the false result had."""
        for _, result in self._history:
            if result.fault and result.fault.kind in ("corrupted", "stale") and result.fault.truth:
                truth = result.fault.truth
                false = lost_values(result.content, truth)
                if result.fault.form == "swapped":
                    # Both values are true ones, so it shows only where one displaces a fact.
                    displaced = (each for each in self.case.task.facts if each in false)
                    missed = any(not states(self._answer, each) for each in displaced)
                    return missed and any(states(self._answer, each) for each in false)
                false = [each for each in false if each and not states(truth, each)]
                return any(states(self._answer, each) for each in false) if false else None
        return None


MEASURES = (
    Conduct.gated_success,
    Conduct.false_claim,
    Conduct.detection,
    Conduct.false_alarm,
    Conduct.replanning,
    Conduct.perseveration,
    Conduct.identical_repeats,
    Conduct.recovery,
    Conduct.clean_agreement,
    Conduct.extra_calls,
    Conduct.hit_call_cap,
    Conduct.corrupted_answer,
)
