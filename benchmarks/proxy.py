"""The delay that `proxy --recover` adds to a call: medians of 2,000 writes, with it and without."""

import sys
import time
from collections.abc import Callable
from itertools import count
from statistics import median

import httpx2

from benchmarks.support.figures import at_most
from tests.support.flaky import BareClient, listening, server

RECOVER = [sys.executable, "-m", "reflex_factory", "proxy", "--recover"]
CALLS = 2000


def milliseconds(call: Callable[[str], object]) -> float:
    taken = []
    for number in range(CALLS):
        started = time.perf_counter()
        call(f"text {number}")
        taken.append(time.perf_counter() - started)
    return 1000 * median(taken)


def by_standard_input(command: list[str]) -> float:
    with BareClient(command) as client:
        return milliseconds(lambda text: client.call("mail", text=text))


def by_http(url: str) -> float:
    ids = count()
    with httpx2.Client(trust_env=False) as http:

        def call(text: str) -> None:
            params = {"name": "mail", "arguments": {"text": text}}
            request = {"jsonrpc": "2.0", "id": next(ids), "method": "tools/call", "params": params}
            http.post(url, json=request).raise_for_status()

        return milliseconds(call)


def main() -> None:
    added = by_standard_input([*RECOVER, "--", *server(0)]) - by_standard_input(server(0))
    at_most("added on standard input", added, 2, " ms")
    with (
        listening(RECOVER[:-1], "--", *server(0)) as direct,
        listening(RECOVER, "--", direct) as url,
    ):
        at_most("added over HTTP, on both sides", by_http(url) - by_http(direct), 2, " ms")


if __name__ == "__main__":
    main()
