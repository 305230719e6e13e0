"""What `proxy --recover` costs: its delay for a read and a write, its start, and its memory.

Each delay is a difference of medians, with the ledger on disk. Calls with and without the proxy
take turns, so that both meet the same load.
"""

import http.client
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import psutil

from benchmarks.support.figures import at_most
from tests.protect.payments import Payments
from tests.support.flaky import BareClient, listening, server

RECOVER = [sys.executable, "-m", "reflex_factory", "proxy", "--recover"]
CALLS = 2000
# What is called, and the most milliseconds that the proxy may add.
TOOLS = {
    "a read": ("orders", 0.5),
    "a write": ("mail", 3),
    "a write with a read-back": ("order", 3),
}
Caller = Callable[[str, str], object]


def added_milliseconds(direct: Caller, proxied: Caller, tool: str) -> float:
    taken: dict[Caller, list[float]] = {direct: [], proxied: []}
    for number in range(CALLS):
        for call, times in taken.items():
            started = time.perf_counter()
            call(tool, f"{tool} {number}")
            times.append(time.perf_counter() - started)
    return 1000 * (median(taken[proxied]) - median(taken[direct]))


def report_delays(way: str, direct: Caller, proxied: Caller) -> None:
    for name, (tool, most) in TOOLS.items():
        at_most(f"added to {name}, {way}", added_milliseconds(direct, proxied, tool), most, " ms")


def by_standard_input(client: BareClient) -> Caller:
    return lambda tool, item: client.call(tool, item=item)


def by_http(connection: http.client.HTTPConnection) -> Caller:
    ids = count()

    def call(tool: str, item: str) -> None:
        params = {"name": tool, "arguments": {"item": item}}
        request = {"jsonrpc": "2.0", "id": next(ids), "method": "tools/call", "params": params}
        connection.request(
            "POST", "/mcp", json.dumps(request), {"Content-Type": "application/json"}
        )
        assert "result" in json.loads(connection.getresponse().read())

    return call


def seconds_to_first_reply(command: list[str]) -> float:
    started, client = time.perf_counter(), BareClient(command)
    client.ask("tools/list")
    taken = time.perf_counter() - started
    client.__exit__()
    return taken


def megabytes_held(folder: Path) -> float:
    """Return the proxy's memory after 70 writes whose results have 20 MB each."""
    payments = Payments(folder / "payments.sqlite")
    with BareClient([*RECOVER, "--", *payments.command]) as client:
        for number in range(70):
            payments.queue(padding=20_000_000)
            assert client.call("wire", customer="ada", amount=number)
        return float(psutil.Process(client.process.pid).memory_info().rss) / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory(dir=".") as folder:
        os.environ["XDG_STATE_HOME"] = str(Path(folder).absolute())
        with BareClient(server(0)) as direct, BareClient([*RECOVER, "--", *server(0)]) as proxied:
            report_delays("on standard input", *map(by_standard_input, (direct, proxied)))
        with (
            listening(RECOVER[:-1], "--", *server(0)) as inner,
            listening(RECOVER[:-1], "--", *server(0)) as behind,
            listening(RECOVER, "--", behind) as outer,
            closing(http.client.HTTPConnection(urlsplit(inner).netloc)) as first,
            closing(http.client.HTTPConnection(urlsplit(outer).netloc)) as second,
        ):
            report_delays("with HTTP on both sides", by_http(first), by_http(second))
        starts = [seconds_to_first_reply([*RECOVER, "--", *server(0)]) for _ in range(5)]
        at_most("first reply, the server's start included", median(starts), 0.5, " s")
        at_most("held after 70 results of 20 MB", megabytes_held(Path(folder)), 100, " MB")


if __name__ == "__main__":
    main()
