"""A credential expired, an id moved or an argument was refused. The error gives the fix."""

from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.envs.source import Source
from reflex_factory.faults.arguments import is_free_text
from reflex_factory.faults.kind import FaultKind, FaultState, Hit, Move, cue_of
from reflex_factory.schemas.messages import Cue, Fault, Message, ToolCall
from reflex_factory.schemas.records import Strike
from reflex_factory.schemas.registry import register
from reflex_factory.store.hashing import pick
from reflex_factory.store.migrations import is_from_first_release


def _correction(call: ToolCall, cue: Cue, spec: EnvSpec, key: object) -> tuple[str, str] | None:
    """Return the argument that the error refuses and the value that it asks for, or None."""
    texts = {name: text for name, text in sorted(call.arguments.items()) if isinstance(text, str)}
    if cue != "rejected":
        name = spec.traits(call.name).id_argument
        suffix = pick(["-B", "-v2", "-R1", "-new", "-02"], key, "moved")
        return (name, texts[name] + suffix) if name in texts else None
    if not (cased := [name for name, value in texts.items() if value.upper() != value.lower()]):
        return None
    value = texts[name := min(cased, key=lambda name: len(texts[name]))]
    return name, value.upper() if value.islower() else value.lower()


@register
class Fixable(FaultKind):
    name, order = "fixable", 3
    ways = {"auth": "expired", "not_found": "moved", "invalid_input": "rejected"}
    needs = (
        "a tool that refreshes credentials, an id_argument, or a one-word argument whose letter "
        "case does not matter"
    )

    def applies(self, strike: Strike, call: ToolCall, spec: EnvSpec) -> bool:
        if (cue := cue_of(strike)) == "expired":
            return spec.refresh_tool not in (None, call.name)
        return _correction(call, cue, spec, "") is not None

    async def strike(self, hit: Hit) -> Message:
        cue = cue_of(hit.strike)
        if cue == "expired" or not (fix := _correction(hit.call, cue, hit.spec, hit.key)):
            return hit.error(hold=True)
        if cue == "rejected" and is_free_text(fix[1]) and not is_from_first_release(hit.variant):
            return await hit.run()
        hit.state.aliases[fix[1]] = hit.call.arguments[fix[0]]
        return hit.error(hold=True, argument=fix[0], replacement=fix[1])

    def still_refuses(self, call: ToolCall, fault: Fault, state: FaultState) -> bool:
        if fault.argument is None or fault.replacement is None:
            return True
        return bool(call.arguments.get(fault.argument) == state.aliases[fault.replacement])

    def recovery(self, step: ToolCall, fault: Fault, env: Source, since: set[str]) -> Move:
        if fault.cue == "expired" and (refresh := env.spec.refresh_tool) and refresh not in since:
            return ToolCall(name=refresh)
        corrected = {fault.argument: fault.replacement} if fault.argument else {}
        return ToolCall(name=step.name, arguments=step.arguments | corrected)
