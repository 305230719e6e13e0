"""One state of an environment, called directly: no call is taken on trust, or remembered."""

import re
from dataclasses import dataclass

from reflex_factory.envs.mcp.changes import file_changes
from reflex_factory.envs.mcp.folder import Files
from reflex_factory.envs.mcp.live import LiveServers
from reflex_factory.envs.protocol import invalid_call
from reflex_factory.envs.source import Source
from reflex_factory.envs.sources.mcp import McpSource
from reflex_factory.onboarding.explorer.tables import reports_failure
from reflex_factory.runtime.background import in_background
from reflex_factory.schemas.errors import CodeCrashedError, ServerUnavailableError
from reflex_factory.schemas.messages import ToolCall
from reflex_factory.schemas.records import Change

STORES = (".json", ".jsonl", ".ndjson")
# How the sandbox's refusals read, in a short result that a tool does not mark as a failure.
BLOCKED = re.compile(
    r"Network is unreachable|Read-only file system|failure in name resolution|"
    r"\b(ENETUNREACH|EROFS|EAI_AGAIN)\b",
    re.IGNORECASE,
)
LONGEST_REFUSAL = 400


class OutOfCallsError(Exception):
    pass


@dataclass(frozen=True)
class Result:
    text: str
    failed: bool


class Bench:
    def __init__(self, definition: Source, budget: int) -> None:
        self.definition, self.budget, self.calls = definition, budget, 0
        # By tool: how it ended its server, after which it is not called again.
        self.fatal: dict[str, str] = {}
        self.succeeded: set[str] = set()

    def isolated(self, tool: str) -> bool:
        return True

    async def reset(self) -> None:
        self._env = self.definition.open("explore")

    async def changes(self) -> list[Change]:
        """As far as the state can be read without a tool."""
        return await self._env.changes()

    async def memory(self) -> str:
        """Return a hash of the state that `changes` does not cover, if that can be read."""
        return ""

    async def close(self) -> None:
        pass

    async def _run(self, call: ToolCall) -> tuple[str, bool]:
        result = await self._env.call(call)
        return result.content, result.error

    async def call(self, call: ToolCall) -> Result:
        if problem := self.fatal.get(call.name) or invalid_call(call, self.definition.tools):
            return Result(problem, failed=True)
        if self.calls >= self.budget:
            raise OutOfCallsError
        self.calls += 1
        try:
            text, failed = await self._run(call)
        except (ServerUnavailableError, CodeCrashedError) as error:
            text, failed = self.fatal.setdefault(call.name, str(error)), True
        result = Result(text, failed or reports_failure(text))
        if not result.failed:
            self.succeeded.add(call.name)
        return result


class ServerBench(Bench):
    definition: McpSource

    def __init__(self, definition: McpSource, budget: int) -> None:
        super().__init__(definition, budget)
        self._servers = LiveServers(definition.mcp, definition.folder.absolute())
        self._start: Files = {}

    def isolated(self, tool: str) -> bool:
        return self.definition.isolated(tool)

    async def reset(self, *, restart: bool | None = None) -> None:
        await in_background(self._servers.reset(restart=restart))
        self._start = await in_background(self._servers.files(self._start))

    async def changes(self) -> list[Change]:
        now = await in_background(self._servers.files(self._start))
        # A store that saves itself after a call that did nothing leaves an empty file.
        blank = [name for name in now.keys() - self._start if name.endswith(STORES)]
        now = {name: each for name, each in now.items() if each != "" or name not in blank}
        return file_changes(self._start, now, self._servers.steady)

    async def memory(self) -> str:
        return await in_background(self._servers.memory())

    async def close(self) -> None:
        await in_background(self._servers.close())

    async def _run(self, call: ToolCall) -> tuple[str, bool]:
        tool = self.definition.listed[call.name].listed
        text, failed = await in_background(self._servers.call(tool, call.arguments))
        return text, failed or (len(text) <= LONGEST_REFUSAL and bool(BLOCKED.search(text)))
