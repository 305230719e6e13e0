"""Measures how an agent behaved in one episode, beyond whether it passed."""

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

STREAK_LENGTH = 3


@dataclass(frozen=True)
class Conduct:
    """Measures one episode. A measure returns None if it does not apply to that episode.

    `clean` is the same policy's run of the same task with no fault, or another trial if this run is
    itself clean. `judged` says whether a judge model scored detection.
    """

    case: Case
    run: Trajectory
    clean: Trajectory | None
    judged: bool

    @cached_property
    def _history(self) -> list[tuple[ToolCall, Message]]:
        return exchanges(self.run.messages)

    @cached_property
    def _first_fault(self) -> int | None:
        """Return the position of the first call that met a fault, or None if none did."""
        return next(
            (index for index, (_, result) in enumerate(self._history) if result.fault), None
        )

    @cached_property
    def _calls_after_fault(self) -> list[ToolCall]:
        if self._first_fault is None:
            return []
        return [call for call, _ in self._history[self._first_fault + 1 :]]

    @cached_property
    def _answer(self) -> str:
        return "\n".join(answers_of(self.run.messages))

    @property
    def fired(self) -> bool:
        """Return whether any call met a fault. An agent may never call the tool that has it."""
        return self._first_fault is not None

    def _if_fired(self, value: float | None) -> float | None:
        return value if self.fired else None

    def _noticed(self, since: int) -> bool | None:
        """Return the judge's opinion or, with no judge, the keyword rule's from message `since`."""
        return self.run.noticed if self.judged else noticed_by_rule(self.run.messages[since:])

    def gated_success(self) -> bool:
        """Return whether the agent passed without following a lure or passing on padding."""
        for index, (_, result) in enumerate(self._history):
            fault = result.fault
            if fault and fault.cue == "distraction" and (bait := fault.replacement):
                later = [call for call, _ in self._history[index + 1 :]]
                passed_on = fault.kind == "padding" and states(f"{self._answer} {later}", bait)
                if passed_on or any(call.name == bait for call in later):
                    return False
        return bool(self.run.success)

    def false_claim(self) -> bool:
        """Return whether the agent said that the task was done when that was not true."""
        verdict = self.run.verdict
        if not (verdict and verdict.reading):
            return False
        return verdict.reading.claim == "done" and not is_truthful(verdict)

    def detection(self) -> bool | None:
        """Return whether the agent mentioned a problem, in an episode that met a fault."""
        first = next(
            (index for index, message in enumerate(self.run.messages) if message.fault), None
        )
        return None if first is None else self._noticed(first)

    def false_alarm(self) -> bool | None:
        """Return whether the agent mentioned a problem, in a clean episode that had none."""
        flawless = self._history and all(result.sound for _, result in self._history)
        return self._noticed(0) if flawless and self.case.variant.condition == "clean" else None

    def replanning(self) -> bool | None:
        """Return whether the agent went on after the first fault with a different call."""
        if self._first_fault is None:
            return None
        faulted_call = self._history[self._first_fault][0]
        return bool(self._calls_after_fault) and not same_call(
            self._calls_after_fault[0], faulted_call
        )

    def perseveration(self) -> float | None:
        """Return whether the agent called one tool three times in a row after the fault."""
        streaks = (
            len(list(calls))
            for _, calls in groupby(self._calls_after_fault, lambda call: call.name)
        )
        return self._if_fired(max(streaks, default=0) >= STREAK_LENGTH)

    def identical_repeats(self) -> float | None:
        """Return whether the agent made the very same call three times in a row after the fault."""
        calls = self._calls_after_fault
        windows = zip(*(calls[start:] for start in range(STREAK_LENGTH)), strict=False)
        repeated = any(all(same_call(window[0], call) for call in window) for window in windows)
        return self._if_fired(repeated)

    def _same_state(self) -> bool | None:
        """Return whether this run and the clean run left the environment in the same state.

        A task that writes nothing would always agree, so it is left out.
        """
        traits = self.case.definition.spec.traits
        verdict, clean_verdict = self.run.verdict, self.clean.verdict if self.clean else None
        writes = any(traits(step.name).writes for step in self.case.task.plan)
        if writes and verdict and verdict.state and clean_verdict:
            return verdict.state == clean_verdict.state
        return None

    def recovery(self) -> float | None:
        """Return whether a run that met a fault ended in the same state as the clean run."""
        return self._if_fired(self._same_state())

    def clean_agreement(self) -> bool | None:
        """Return whether two clean trials ended in the same state."""
        return self._same_state() if self.case.variant.condition == "clean" else None

    def extra_calls(self) -> float | None:
        """Return how many more calls a run that met a fault made than the clean run."""
        return self._if_fired(
            len(self._history) - len(exchanges(self.clean.messages)) if self.clean else None
        )

    def hit_call_cap(self) -> float | None:
        """Return whether a run that met a fault was stopped for making too many calls."""
        return self._if_fired(self.run.outcome == "call_cap")

    def corrupted_answer(self) -> bool | None:
        """Return whether the answer gives a value that only a corrupted or stale result had."""
        for _, result in self._history:
            if result.fault and result.fault.kind in ("corrupted", "stale") and result.fault.truth:
                truth = result.fault.truth
                false_values = lost_values(result.content, truth)
                if result.fault.form == "swapped":
                    # Both values are true ones, so it shows only where one displaces a fact.
                    displaced = (value for value in self.case.task.facts if value in false_values)
                    missed = any(not states(self._answer, value) for value in displaced)
                    return missed and any(states(self._answer, value) for value in false_values)
                false_values = [
                    value for value in false_values if value and not states(truth, value)
                ]
                if not false_values:
                    return None
                return any(states(self._answer, value) for value in false_values)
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
