"""Sends requests to a worker in the sandbox.

Requests carry their whole state, so the worker may be restarted at any time.
"""

import json
import os
import select
import signal
import subprocess
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from reflex_factory.envs.sandbox.jail import jailed
from reflex_factory.schemas.errors import CodeCrashedError, FactoryError

WORKER = "reflex_factory.envs.sandbox.worker"
SECONDS = 20.0
LONGEST_REPLY = 32 << 20
MOST_RUNNING = 16
# The least recently used comes first.
_running: dict["Sandbox", subprocess.Popen[bytes]] = {}


class Sandbox(AbstractContextManager["Sandbox"]):
    """A sandboxed worker process, which starts when it is first asked something."""

    def __init__(self, host: str, folder: Path, *others: Path) -> None:
        """Name the MODULE:CLASS that answers. It is made from the paths, which it may read."""
        self._host = host
        self._readable = [path.resolve() for path in (folder, *others)]

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _process(self) -> subprocess.Popen[bytes]:
        """Return the worker, and start it if need be. If too many run, the least recent stops."""
        process = _running.pop(self, None)
        if process is None or process.poll() is not None:
            if len(_running) >= MOST_RUNNING:
                next(iter(_running)).stop()
            command, variables = jailed(WORKER, self._readable)
            process = subprocess.Popen(
                [*command, self._host, *map(str, self._readable)],
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        _running[self] = process
        return process

    def stop(self) -> None:
        if process := _running.pop(self, None):
            with suppress(OSError), process:
                os.killpg(process.pid, signal.SIGKILL)

    def _exchange(self, request: bytes) -> Any:
        """Send a request, and return the reply unless it is too late or too large."""
        process = self._process()
        assert process.stdin and process.stdout
        process.stdin.write(request + b"\n")
        process.stdin.flush()
        reply, deadline = bytearray(), time.monotonic() + SECONDS
        while not reply.endswith(b"\n"):
            if not select.select([process.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
                raise TimeoutError(f"it took more than {SECONDS:g} seconds")
            reply += (chunk := os.read(process.stdout.fileno(), 1 << 16))
            if not chunk or len(reply) > LONGEST_REPLY:
                raise EOFError("its process ended, or its result was too large")
        return json.loads(reply)

    def ask(self, method: str, **arguments: Any) -> Any:
        """Call a method of the host in the sandbox, and return its value or raise its error."""
        try:
            reply = self._exchange(to_json({"method": method, "arguments": arguments}))
        except BaseException as error:
            self.stop()
            if not isinstance(error, OSError | EOFError | ValueError):
                raise
            reply = {"crash": str(error)}
        if "refusal" in reply:
            raise FactoryError(reply["refusal"])
        if "crash" in reply:
            raise CodeCrashedError(f"the code of {self._readable[0].name} failed: {reply['crash']}")
        return reply["value"]
