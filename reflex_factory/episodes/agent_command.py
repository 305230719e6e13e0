"""Runs an agent that is a command. It is started for each of the user's turns, with no shell."""

import asyncio
import json
import os
import shlex
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from reflex_factory.episodes.agents import (
    KEPT_OF_STDERR,
    AgentFailedError,
    AgentTurn,
    OutsideAgent,
)
from reflex_factory.models.hub import ModelHub
from reflex_factory.models.protocol import Model
from reflex_factory.runtime.processes import stop_marked, stop_tree
from reflex_factory.runtime.supervised import supervised
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.model_settings import ModelSettings, PoolMember

LONGEST_ANSWER, LONGEST_STDERR = 1 << 20, 1 << 28
URL_VARIABLE = "REFLEX_MCP_URL"


def _end_of(path: Path) -> str:
    """Return the last few thousand bytes of a file, as text."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - KEPT_OF_STDERR))
        return file.read().decode(errors="replace")


class CommandProgram:
    """Runs a command with the user's message as its input, and returns its output as the answer."""

    def __init__(self, command: str) -> None:
        try:
            first, *self._arguments = shlex.split(command)
        except ValueError:
            raise FactoryError(
                "The agent's command is empty, or has an open quote. Write it as in a shell."
            ) from None
        if (program := shutil.which(first)) is None:
            raise FactoryError(
                f"The agent's program, {first}, is not on PATH or cannot be run. No shell is used, "
                "so write `python agent.py` or `env NAME=VALUE ./agent`."
            )
        self._program = program

    async def __call__(self, turn: AgentTurn, seconds: float) -> str:
        # Files are used because a child that outlives the agent would hold a pipe open.
        with tempfile.TemporaryDirectory(prefix="reflex-factory-") as scratch:
            message_file, out, err, history = (
                Path(scratch, name) for name in ("in", "out", "err", "messages.json")
            )
            message_file.write_text(turn.message, encoding="utf-8")
            history.write_text(json.dumps(turn.messages))
            variables = {
                URL_VARIABLE: turn.mcp_url,
                "REFLEX_SYSTEM_PROMPT": turn.system_prompt,
                "REFLEX_MESSAGES": str(history),
            }
            with (
                message_file.open("rb") as stdin,
                out.open("wb") as stdout,
                err.open("wb") as stderr,
            ):
                process = await asyncio.create_subprocess_exec(
                    *supervised(self._program, *self._arguments),
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    env=os.environ | variables,
                    start_new_session=True,
                )
            try:
                failure = await self._failure(process, seconds, out, err)
            finally:
                if process.returncode is None:
                    stop_tree(process.pid, None)
                await process.wait()
                await asyncio.to_thread(stop_marked, URL_VARIABLE, turn.mcp_url)
            if failure:
                raise AgentFailedError(failure, _end_of(err))
            return out.read_text(encoding="utf-8", errors="replace")

    async def _failure(
        self, process: asyncio.subprocess.Process, seconds: float, out: Path, err: Path
    ) -> str | None:
        """Wait for the process to end, and return what went wrong, or None if it succeeded."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        while process.returncode is None:
            if clock() > deadline:
                return f"The agent gave no answer in {seconds:g} s."
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 0.2)
            if out.stat().st_size > LONGEST_ANSWER or err.stat().st_size > LONGEST_STDERR:
                return "The agent printed over 1 MB as its answer, or 256 MB as errors."
        return f"The agent exited with {process.returncode}." if process.returncode else None


def open_actor(models: ModelHub, settings: ModelSettings) -> Model:
    """Return the model, or the outside agent, that the settings name.

    A hub opens each agent once, so that its limit on concurrency holds across all environments.
    """
    if not (isinstance(settings, PoolMember) and settings.agent):
        return models.get(settings)
    if (key := settings.model_dump_json()) not in models.agents:
        program = CommandProgram(settings.agent)
        models.agents[key] = OutsideAgent(
            settings.name, program, settings.timeout, settings.concurrency
        )
    return models.agents[key]
