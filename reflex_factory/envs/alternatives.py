"""Varies an environment by withholding one tool's alternative, or by adding one.

If a dead tool always had an alternative, or never had one, a model could learn by the tool's name
whether to switch or to stop. With both cases it must look at what is on offer.
"""

from collections.abc import Sequence

from reflex_factory.envs.protocol import Environment, invalid_call
from reflex_factory.envs.source import Source
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec, tool_error
from reflex_factory.schemas.records import Change, Snapshot, Task, Verdict
from reflex_factory.store.hashing import pick

# These make an added tool's name and description from those of the tool that it stands in for.
STAND_INS = (
    ("{name}_v2", "{description}"),
    ("{name}_rest", "{description} Uses the REST API."),
    ("{name}_direct", "{description} Goes straight to the database."),
    ("{name}_via_partner", "Through a partner service: {description}"),
    ("backup_{name}", "Does the same as {name}, on the standby system."),
    ("{name}_secondary", "{description} Served by the second region."),
    ("portal_{name}", "{description} Works through the web portal."),
    ("quick_{name}", "{description}"),
)


class _Episode:
    """An episode with the changed list of tools. A call to an added tool runs the original."""

    def __init__(self, inner: Environment, source: "FlippedAlternative") -> None:
        self._inner, self._source = inner, source

    @property
    def tools(self) -> list[ToolSpec]:
        return self._source.offered(self._inner.tools)

    async def call(self, call: ToolCall) -> Message:
        if problem := invalid_call(call, self.tools):
            return tool_error(problem)
        name = self._source.tool if call.name == self._source.other else call.name
        return await self._inner.call(call.model_copy(update={"name": name}))

    async def snapshot(self) -> Snapshot:
        return await self._inner.snapshot()

    async def restore(self, snapshot: Snapshot) -> None:
        await self._inner.restore(snapshot)

    async def changes(self, checks: Sequence[ToolCall] = ()) -> list[Change]:
        return await self._inner.changes(checks)


class FlippedAlternative(Source):
    """A source in which `tool` loses its alternative if it has one, and gains one if it has none.

    `other` is the tool that is withheld or added. `key` seeds the wording of an added one.
    """

    def __init__(self, inner: Source, tool: str, key: object) -> None:
        traits = inner.spec.traits(tool)
        self._inner, self._withheld = inner, traits.alternative
        name, self._description = pick(STAND_INS, key, "stand-in")
        self.tool, self.other = tool, self._withheld or name.format(name=tool)
        alternative = None if self._withheld else self.other
        changed = {tool: traits.model_copy(update={"alternative": alternative})}
        tools = {self.other: traits} | inner.spec.tools | changed
        super().__init__(inner.folder, inner.spec.model_copy(update={"tools": tools}))

    def offered(self, tools: list[ToolSpec]) -> list[ToolSpec]:
        """Return the tools without the withheld alternative, or with the added one."""
        if self._withheld:
            return [tool for tool in tools if tool.name != self._withheld]
        return tools + [
            ToolSpec(
                name=self.other,
                description=self._description.format(name=tool.name, description=tool.description),
                parameters=tool.parameters,
            )
            for tool in tools
            if tool.name == self.tool
        ]

    @property
    def tools(self) -> list[ToolSpec]:
        return self.offered(self._inner.tools)

    def open(self, seed: str) -> Environment:
        return _Episode(self._inner.open(seed), self)

    async def verdict(self, task: Task, messages: list[Message], env: Environment) -> Verdict:
        return await self._inner.verdict(task, messages, env)
