"""Adds the next step of a recovery skill to a result, as that step falls due."""

from collections import OrderedDict
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

from reflex_factory.protect.bookkeeping import Call, has_failed
from reflex_factory.protect.calls import Answer
from reflex_factory.schemas.messages import Message, ToolCall

if TYPE_CHECKING:
    from reflex_factory.schemas.records import Step

History = list[tuple[ToolCall, Message]]
REMEMBERED_CALLS, MOST_CALLERS, LONGEST_TEXT = 16, 256, 4000
# After this many errors of one tool in a row, an outage that sounds brief counts as lasting.
LASTING = 3


class Advisor(Protocol):
    def __call__(self, history: History, *, lasting: bool) -> "Step | None":
        """Return the step that is due. With `lasting`, retries have not ended the outage."""
        ...


@dataclass
class _Progress:
    """One caller's calls since the error that it is recovering from."""

    history: History = field(default_factory=list)
    advised_tool: str | None = None


class Advice:
    """Follows each caller's recovery from an error, and adds the step that is due."""

    def __init__(self, advisor: Advisor) -> None:
        self._advisor = advisor
        self._callers: OrderedDict[str, _Progress] = OrderedDict()

    def added_to(self, call: Call, answer: Answer, tries: int = 1) -> Answer:
        """Return the answer with any step that is due. `tries` counts our own retries too."""
        result, name, caller = answer.result, call.tool.name, call.channel.caller
        is_read = call.tool.handling == "read"
        failed = result is not None and (result.failed if is_read else has_failed(result))
        progress = self._callers.pop(caller.credential or caller.session, _Progress())
        if result is not None and (failed or name == progress.advised_tool):
            seen = Message(role="tool", content=result.text[:LONGEST_TEXT], error=failed)
            made = ToolCall(name=name, arguments=call.arguments)
            progress.history = [*progress.history[-REMEMBERED_CALLS:], (made, seen)]
            errors = sum(past.name == name and shown.error for past, shown in progress.history)
            step = self._advisor(progress.history, lasting=errors + tries - 1 >= LASTING)
            progress.advised_tool = step.tool if step else None
            # A skill takes an error's words for proof. It must not overrule the ledger.
            is_held = answer.outcome is not None and answer.outcome.state == "unknown"
            if step and not (is_held and step.tool in (name, None, call.tool.traits.alternative)):
                answer = replace(answer, note=f"{answer.note} Next step: {step.say}".lstrip())
        if progress.advised_tool:
            self._callers[caller.credential or caller.session] = progress
            if len(self._callers) > MOST_CALLERS:
                self._callers.popitem(last=False)
        return answer
