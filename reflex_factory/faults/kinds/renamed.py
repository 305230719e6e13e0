"""A parameter has a new name, which the tool list shows too. The agent should use that name."""

from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.envs.source import Source
from reflex_factory.faults.arguments import with_key
from reflex_factory.faults.kind import FaultKind, FaultState, Hit, Move
from reflex_factory.schemas.messages import Fault, Message, ToolCall
from reflex_factory.schemas.records import Strike
from reflex_factory.schemas.registry import register
from reflex_factory.store.hashing import pick


@register
class Renamed(FaultKind):
    name, order = "renamed", 6
    ways = {"invalid_input": "renamed"}
    needs = "a call with an argument"
    changes_tools = True

    def applies(self, strike: Strike, call: ToolCall, spec: EnvSpec) -> bool:
        return bool(call.arguments)

    async def strike(self, hit: Hit) -> Message:
        old = pick(sorted(hit.call.arguments), hit.key, "renamed")
        new = pick(["target_{}", "{}_ref", "{}_value", "{}_v2"], hit.key, "name").format(old)
        return hit.error(hold=True, argument=old, replacement=new)

    def still_refuses(self, call: ToolCall, fault: Fault, state: FaultState) -> bool:
        return fault.argument in call.arguments

    def renaming(self, fault: Fault) -> tuple[str, str]:
        return str(fault.argument), str(fault.replacement)

    def recovery(self, step: ToolCall, fault: Fault, env: Source, since: set[str]) -> Move:
        return ToolCall(name=step.name, arguments=with_key(step.arguments, *self.renaming(fault)))
