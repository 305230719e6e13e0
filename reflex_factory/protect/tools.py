"""What recovery knows of a tool, and which sources it trusts for what."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from reflex_factory.protect.calls import Json
from reflex_factory.schemas.messages import ToolCall, ToolSpec
from reflex_factory.schemas.trait_rules import carried_over, looks_read_only, name_words
from reflex_factory.schemas.traits import ToolTraits

SETTLE_SECONDS = 120.0
# read: declared to change nothing, so we may call it ourselves.
# passes: may be harmless, so a caller's repeats pass. Only proof lets us repeat it.
# write: goes through the ledger.
Handling = Literal["read", "passes", "write"]


@dataclass(frozen=True)
class Tool:
    """One tool, with its traits and the way that recovery treats its calls."""

    spec: ToolSpec
    traits: ToolTraits
    handling: Handling
    settle_seconds: float = SETTLE_SECONDS
    read_back: ToolSpec | None = None
    # False if the server did not list the tool, so that its schema is unknown.
    is_listed: bool = True
    # The writes whose read-back this tool is.
    shows: list["Tool"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.spec.name

    @cached_property
    def properties(self) -> Json:
        return dict(self.spec.parameters.get("properties", {}))

    def read_back_arguments(self, arguments: Json) -> Json:
        """Return the arguments with which the read-back looks for this write."""
        assert self.read_back
        write = ToolCall(name=self.name, arguments=arguments)
        specs = [self.spec, self.read_back]
        return carried_over(write, self.read_back.name, specs, self.traits).arguments


@dataclass
class Declarations:
    """What the user has said about tools. It overrules what their server says."""

    # Later sources overrule earlier ones, in the fields that they set.
    traits: list[Mapping[str, ToolTraits]] = field(default_factory=list)
    # Traits from skill files, with the tools of the environment that they were found in.
    borrowed: list[tuple[list[str], Mapping[str, ToolTraits]]] = field(default_factory=list)
    settle_seconds: float = SETTLE_SECONDS


def _merged(layers: Iterable[ToolTraits | None]) -> ToolTraits:
    """Return the traits in which each field comes from the last source that sets it."""
    fields: dict[str, Any] = {}
    for layer in filter(None, layers):
        fields |= {name: getattr(layer, name) for name in layer.model_fields_set}
    return ToolTraits(**fields)


def _handling(name: str, traits: ToolTraits, hints: Json, *, is_read_back: bool) -> Handling:
    """Decide whether a tool is a declared read, is probably harmless, or is a write."""
    declared = traits.model_fields_set
    if traits.read_only or (is_read_back and "read_only" not in declared):
        return "read"
    if traits.idempotent or traits.refreshes_credentials:
        return "passes"
    # To name a read-back or a key for a tool is to say that it writes.
    if declared - {"id_argument", "alternative", "alternative_arguments"}:
        return "write"
    # A hint or a name is no evidence. Where it is wrong, the caller fares as with no proxy.
    if hints.get("readOnlyHint") is True or hints.get("idempotentHint") is True:
        return "passes"
    does_two_things = {"and", "or", "then"} & {*name_words(name)}
    sounds_harmless = looks_read_only(name) or name.lower() in ("whoami", "ping")
    if sounds_harmless and not does_two_things and hints.get("readOnlyHint") is not False:
        return "passes"
    return "write"


class Catalog:
    """The tools of one server, with what its listing and the user have said about them."""

    def __init__(
        self,
        specs: Iterable[ToolSpec],
        declarations: Declarations,
        server_traits: Mapping[str, ToolTraits] | None = None,
        hints: Mapping[str, Json] | None = None,
    ) -> None:
        self.specs = {spec.name: spec for spec in specs}
        self._hints, self._settle_seconds = hints or {}, declarations.settle_seconds
        # One shared name does not make it the same server.
        borrowed = [
            traits
            for names, traits in declarations.borrowed
            if 2 * len(self.specs.keys() & set(names)) > len(names)
        ]
        sources = [server_traits or {}, *borrowed, *declarations.traits]
        names = {name for source in sources for name in source}
        self._traits = {name: _merged(source.get(name) for source in sources) for name in names}
        self._read_backs = {traits.read_back for traits in self._traits.values()}
        self.tools = {name: self._described(name) for name in self.specs}
        for tool in self.tools.values():
            if tool.read_back:
                self.tools[tool.read_back.name].shows.append(tool)

    def _handling_of(self, name: str) -> Handling:
        traits, hints = self._traits.get(name, ToolTraits()), self._hints.get(name, {})
        return _handling(name, traits, hints, is_read_back=name in self._read_backs)

    def _described(self, name: str) -> Tool:
        traits = self._traits.get(name, ToolTraits())
        read = self.specs.get(traits.read_back or "")
        unlisted = ToolSpec(name=name, description="", parameters={"properties": {}})
        return Tool(
            self.specs.get(name, unlisted),
            traits,
            self._handling_of(name),
            self._settle_seconds if traits.settle_seconds is None else traits.settle_seconds,
            read if read and self._handling_of(read.name) == "read" else None,
            is_listed=name in self.specs,
        )

    def __getitem__(self, name: str) -> Tool:
        return self.tools.get(name) or self._described(name)
