"""Runs the episodes through one layer, many side by side, while its processes are killed."""

import asyncio
import random
import socket
import sys
from asyncio.subprocess import DEVNULL, Process
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp

from benchmarks.writes.agents import AGENT_CLASSES, REPLY_SECONDS, Attempt, Report
from benchmarks.writes.episodes import LONG_DELAYS, SETTLE_SECONDS, Episode, seeded_episodes
from benchmarks.writes.scoring import Score, score
from benchmarks.writes.server import open_database
from benchmarks.writes.wire import UPSTREAM_SECONDS, Client, connections

CHECKOUT = Path(__file__).parents[2]
PEERS_PYTHON = CHECKOUT / "build/peers/bin/python"
IN_MEMORY = Path("/dev/shm")
NO_PROXY, OURS = "none", "recover"
PEERS = ("mycelium", "fastmcp", "langchain")
# Two share a ledger, so that one serves while the other starts again.
PROXIES = 2
STARTUP_SECONDS = 120

Command = Callable[[int], list[object]]


@dataclass(frozen=True)
class Plan:
    episodes: int
    seed: int
    concurrency: int
    # The mean time from a restart to the next kill. With 0, nothing is killed.
    kill_every: float


class Processes:
    """Copies of one program. `urls` holds the addresses of those that are up."""

    def __init__(self, command: Command, log: Path) -> None:
        self.urls: list[str] = []
        self.kills = 0
        self._command, self._log = command, log
        self._running: dict[str, Process] = {}

    async def start_one(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        url, command = f"http://127.0.0.1:{port}/mcp", map(str, self._command(port))
        with self._log.open("a") as log:
            process = self._running[url] = await asyncio.create_subprocess_exec(
                *command, cwd=CHECKOUT, stdin=DEVNULL, stdout=log, stderr=log
            )
        async with asyncio.timeout(STARTUP_SECONDS):
            while process.returncode is None:
                with suppress(ConnectionError):
                    (await asyncio.open_connection("127.0.0.1", port))[1].close()
                    self.urls.append(url)
                    return
                await asyncio.sleep(0.1)
        raise SystemExit(f"A process ended as it started. Its output is in {self._log}.")

    async def kill_at_random(self, mean_seconds: float, seed: int) -> None:
        draw = random.Random(seed)
        while mean_seconds:
            await asyncio.sleep(draw.expovariate(1 / mean_seconds))
            await self._kill(self.urls.pop(draw.randrange(len(self.urls))))
            self.kills += 1
            await self.start_one()

    async def _kill(self, url: str) -> None:
        process = self._running.pop(url)
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()

    async def stop(self) -> None:
        for url in list(self._running):
            await self._kill(url)


def _layer_command(layer: str, server_url: str, ledger: Path) -> Command:
    if layer in PEERS:
        peer = [PEERS_PYTHON, "-m", "benchmarks.writes.peers", layer, server_url, ledger]
        return lambda port: [*peer, port]
    proxy = [sys.executable, "-m", "reflex_factory", "proxy", "--recover", "--ledger", ledger]
    proxy += ["--settle", SETTLE_SECONDS, "--timeout", UPSTREAM_SECONDS]
    return lambda port: [*proxy, "--port", port, "--", server_url]


async def _play(
    episodes: list[Episode], urls: list[str], concurrency: int
) -> dict[int, tuple[Report, list[Attempt]]]:
    """Return each episode's report and attempts, by its number."""
    played, one_at_a_time = {}, asyncio.Lock()

    async def work(client: Client, waiting: Iterator[Episode]) -> None:
        for episode in waiting:
            # One ping lets one episode in, so a slow layer gets less load and no extra timeouts.
            async with one_at_a_time:
                with suppress(aiohttp.ClientError):
                    await client.ask("ping", {})
            agent = AGENT_CLASSES[episode.agent](episode.task, client)
            played[episode.number] = await agent.run(), agent.attempts

    waiting, workers = iter(episodes), min(concurrency, len(episodes))
    async with connections() as http, asyncio.TaskGroup() as group:
        for _ in range(workers):
            group.create_task(work(Client(http, urls, REPLY_SECONDS), waiting))
    return played


async def run_layer(layer: str, plan: Plan, folder: Path) -> tuple[list[Score], int]:
    """Return each episode's score, and the number of kills. The logs go into `folder`."""
    # A killed process loses no more of a file in memory, and no layer waits for a disk.
    with TemporaryDirectory(dir=IN_MEMORY if IN_MEMORY.is_dir() else None) as files:
        return await _run_with(Path(files), layer, plan, folder)


async def _run_with(files: Path, layer: str, plan: Plan, folder: Path) -> tuple[list[Score], int]:
    episodes, database = seeded_episodes(plan.episodes, plan.seed), files / "payments.db"
    command = [sys.executable, "-m", "benchmarks.writes.server", database, plan.episodes, plan.seed]
    front = server = Processes(lambda port: [*command, port], folder / "server.log")
    try:
        await server.start_one()
        if layer != NO_PROXY:
            proxy = _layer_command(layer, server.urls[0], files / "ledger.db")
            front = Processes(proxy, folder / "proxy.log")
            for _ in range(PROXIES):
                await front.start_one()
        mean_seconds = 0 if front is server else plan.kill_every
        async with asyncio.TaskGroup() as group:
            playing = group.create_task(_play(episodes, front.urls, plan.concurrency))
            killing = group.create_task(front.kill_at_random(mean_seconds, plan.seed))
            playing.add_done_callback(lambda _: killing.cancel())
        # The last late commits must land before they can be counted.
        await asyncio.sleep(LONG_DELAYS[1])
    finally:
        await front.stop()
        await server.stop()
    played = playing.result()
    with closing(open_database(database)) as db:
        return [score(db, episode, *played[episode.number]) for episode in episodes], front.kills
