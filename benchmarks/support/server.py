"""Scripted models behind an OpenAI-compatible endpoint, in a process of its own.

`mN` follows the plan, and tries again after an error N times in 9. `wanderer` first repeats a
call, up to 30 times. Whatever is shown a skill obeys it.
"""

import asyncio
import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from aiohttp import web

from benchmarks.support.workspaces import MARK
from reflex_factory.store.hashing import unit
from tests.support.endpoint import call, say
from tests.support.timid import ERROR, Timid

CHECKS = ("Use get_weather", "Say OK")
MOST_DETOURS = 30


@dataclass(frozen=True)
class Traffic:
    """From the first request to the last reply, less the checks before a run."""

    requests: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.requests / self.seconds


class Server:
    def __init__(self, port: int) -> None:
        self.url = f"http://127.0.0.1:{port}/v1"

    def traffic(self) -> Traffic:
        """Since this was last asked."""
        with urlopen(f"{self.url}/traffic") as reply:
            return Traffic(**json.load(reply))


@contextmanager
def scripted_server(latency: float = 0, *environments: Path) -> Iterator[Server]:
    """It knows the plans of these environments, or else of the default ones."""
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        command = [sys.executable, "-m", __name__, str(listener.fileno()), str(latency)]
        command += map(str, environments)
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                (server := Server(listener.getsockname()[1])).traffic()
                yield server
            finally:
                process.kill()


def _choice(timid: Timid, model: str, messages: list[dict[str, Any]]) -> dict[str, Any]:
    opening = next(each for each in messages if each["role"] == "user")
    asked, opening["content"] = opening["content"], opening["content"].partition(MARK)[0]
    results = [each["content"] for each in messages if each["role"] == "tool"]
    if model == "wanderer" and len(results) < int(MOST_DETOURS * unit(asked) ** 4):
        if opening["content"] in timid.plans:
            return call("look_around", {})
    elif model != "wanderer" and messages[-1]["role"] == "tool" and ERROR.search(results[-1]):
        failed = messages[-2]["tool_calls"][0]["function"]
        if unit(asked, results[-1], model) < int(model[1:]) / 9:
            if results.count(results[-1]) > 1:
                return say(f"That is blocked: {failed['name']}.")
            return call(failed["name"], json.loads(failed["arguments"]))
    return timid({"messages": messages})


def _serve(listener: socket.socket, latency: float, environments: list[Path]) -> None:
    timid, seen = Timid(environments), {"requests": 0, "first": 0.0, "last": 0.0}

    async def complete(request: web.Request) -> web.Response:
        arrived, body = time.monotonic(), json.loads(await request.read())
        is_check = body["messages"][0]["content"].startswith(CHECKS)
        choice = {"index": 0, **_choice(timid, body["model"], body["messages"])}
        if latency:
            await asyncio.sleep(arrived + latency - time.monotonic())
        if not is_check:
            seen.update(first=seen["first"] or arrived, last=time.monotonic())
            seen["requests"] += 1
        usage = {"prompt_tokens": 500, "completion_tokens": 20, "total_tokens": 520}
        head = {"id": "1", "object": "chat.completion", "created": 0, "model": body["model"]}
        return web.json_response(head | {"choices": [choice], "usage": usage})

    async def traffic(request: web.Request) -> web.Response:
        found = {"requests": seen["requests"], "seconds": seen["last"] - seen["first"]}
        seen.update(dict.fromkeys(seen, 0))
        return web.json_response(found)

    app = web.Application(client_max_size=0)
    app.add_routes([web.post("/v1/chat/completions", complete), web.get("/v1/traffic", traffic)])
    web.run_app(app, sock=listener, access_log=None, print=None, backlog=1024)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), float(sys.argv[2]), [*map(Path, sys.argv[3:])])
