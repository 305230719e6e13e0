"""The embedded engine against llama.cpp's server, on the same greedy multi-turn episodes.

    python -m benchmarks.engine [CHECKPOINT]

The model goes through the GGUF export's conversion, and llama.cpp parses its tool calls. That is
tried in 8 and 16 bits, with one slot and with four, and the fastest counts. Loading is not timed.
"""

import asyncio
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

from benchmarks.support.cases import distinct_cases
from benchmarks.support.figures import at_least
from reflex_factory.episodes.case import Case
from reflex_factory.export.gguf import CONVERTER, convert
from reflex_factory.models.embedded.merging import save_merged
from reflex_factory.models.hub import ModelHub
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.schemas.setting_types import DEFAULT_POLICY

LLAMA = Path("build/llama")
EPISODES, CONTEXT = 32, 4096
SAMPLING = {"temperature": 0.0, "max_tokens": 128}


@dataclass(frozen=True, order=True)
class Played:
    seconds: float
    name: str
    passed: int
    calls: int

    def __str__(self) -> str:
        return (
            f"{self.name}: {self.seconds:.1f} s, {self.calls} tool calls, "
            f"{self.passed} of {EPISODES} passed"
        )


async def play(title: str, cases: list[Case], **role: object) -> Played:
    async with ModelHub() as hub:
        model = hub.get(ModelSettings.model_validate(SAMPLING | role))
        # Loads the weights, and reads the tool list.
        await cases[0].run(model)
        started = time.monotonic()
        runs = await asyncio.gather(*(case.run(model) for case in cases[1:]))
        seconds = time.monotonic() - started
    calls = sum(len(message.tool_calls) for run in runs for message in run.messages)
    played = Played(seconds, title, sum(bool(run.success) for run in runs), calls)
    print(played, flush=True)
    return played


def _wait_for(url: str, server: subprocess.Popen[bytes]) -> None:
    while server.poll() is None:
        with suppress(OSError), urlopen(f"{url}/health"):
            return
        time.sleep(0.2)
    sys.exit("llama-server did not start.")


@contextmanager
def llama_server(weights: Path, slots: int) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {
        "--model": weights,
        "--host": "127.0.0.1",
        "--port": port,
        "--parallel": slots,
        "--ctx-size": slots * CONTEXT,
        "--threads": os.cpu_count(),
    }
    command = [LLAMA / "bin/llama-server", *(str(x) for pair in options.items() for x in pair)]
    with subprocess.Popen([*command, "--jinja", "--log-disable"]) as server:
        try:
            _wait_for(url := f"http://127.0.0.1:{port}", server)
            yield f"{url}/v1"
        finally:
            server.kill()


def peers(source: str, cases: list[Case]) -> Iterator[Played]:
    with tempfile.TemporaryDirectory() as folder:
        save_merged(source, {}, merged := Path(folder, "merged"))
        for precision in ("q8_0", "f16"):
            weights = Path(folder, f"{precision}.gguf")
            convert(LLAMA / "llama.cpp" / CONVERTER, merged, DEFAULT_POLICY, weights, precision)
            for slots in (1, 4):
                with llama_server(weights, slots) as url:
                    role = {"name": "openai/gguf", "api_base": url, "concurrency": slots}
                    yield asyncio.run(
                        play(f"llama.cpp, {precision}, {slots} at once", cases, **role)
                    )


def main(source: str = DEFAULT_POLICY) -> None:
    if not (LLAMA / "bin/llama-server").is_file():
        sys.exit("llama.cpp is not built. Run `make build/llama/bin/llama-server`.")
    cases = distinct_cases(EPISODES + 1)
    ours = asyncio.run(play("embedded", cases, name=f"local/{source}", bfloat16=True))
    best = min(peers(source, cases))
    at_least("embedded engine", best.seconds / ours.seconds, 1.5, "x", f"{ours}; {best}")


if __name__ == "__main__":
    main(*sys.argv[1:])
