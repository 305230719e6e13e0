"""The base class of faults that go on after a write's error, and show in its read-back."""

from reflex_factory.envs.protocol import EnvSpec
from reflex_factory.faults.kind import FaultKind, Hit, OpenWrite
from reflex_factory.faults.kinds.committed import Committed
from reflex_factory.schemas.messages import ToolCall
from reflex_factory.schemas.records import Strike
from reflex_factory.schemas.trait_rules import carried_over


class OpenWriteFault(FaultKind):
    """A write gives an error that leaves its outcome open, and its read-back is easy to misread."""

    ways = Committed.ways

    def applies(self, strike: Strike, call: ToolCall, spec: EnvSpec) -> bool:
        traits = spec.traits(call.name)
        return traits.writes and bool(traits.read_back)

    def open_write(self, hit: Hit) -> OpenWrite | None:
        """Return the state to keep for this write, or None if its read-back is not on offer."""
        traits, tools = hit.spec.traits(hit.call.name), hit.env.tools
        if traits.read_back is None or all(tool.name != traits.read_back for tool in tools):
            return None
        read_back = carried_over(hit.call, traits.read_back, tools, traits)
        return OpenWrite(kind=self.name, write=hit.call, read_back=read_back)
