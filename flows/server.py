"""The Prefect server that a command's flows report to."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reflex_factory.schemas.errors import FactoryError

STARTUP_SECONDS = 180


@contextmanager
def prefect_server(scratch: Path) -> Iterator[None]:
    """Joins the server at PREFECT_API_URL, or starts a temporary one on loopback.

    Enter this before anything imports Prefect, which reads its settings on import.
    """
    # Commands print their own errors; tracebacks still reach Prefect's log.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    if url := os.environ.get("PREFECT_API_URL"):
        with _reporting_to(url, "Start it, or unset PREFECT_API_URL to use a temporary one."):
            yield
        return
    home = scratch / "prefect"
    home.mkdir(parents=True, exist_ok=True)
    os.environ["PREFECT_HOME"] = str(home)
    with (
        _temporary_server(home / "server.log") as url,
        _reporting_to(url, f"See {home / 'server.log'}."),
    ):
        yield


@contextmanager
def _temporary_server(log: Path) -> Iterator[str]:
    # Requests queue on the listening socket until the server is ready.
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("w") as output:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.temporary_server", str(listener.fileno())],
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            # Out of reach of Ctrl-C, so that interrupted flows can still report.
            start_new_session=True,
        )
    with process:
        yield url


@contextmanager
def _reporting_to(url: str, cure: str) -> Iterator[None]:
    from prefect.client.orchestration import get_client
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with temporary_settings({PREFECT_API_URL: url}):
        client = get_client({"timeout": STARTUP_SECONDS}, sync_client=True)
        if problem := client.api_healthcheck():
            raise FactoryError(f"The Prefect server at {url} does not answer ({problem}). {cure}")
        try:
            yield
        finally:
            # Left to exit handlers, these would write to a server that is gone.
            APILogWorker.drain_all()
            EventsWorker.drain_all()
