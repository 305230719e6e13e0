"""The Prefect server that a command's flows report to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reflex_factory.schemas.errors import FactoryError

STARTUP_SECONDS = 120


@contextmanager
def prefect_server(scratch: Path) -> Iterator[str]:
    """Joins the server at PREFECT_API_URL, or starts a temporary one on loopback.

    Enter this before anything imports Prefect, which reads its settings on import.
    """
    # Commands print their own errors; tracebacks still reach Prefect's log.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    if url := os.environ.get("PREFECT_API_URL"):
        _check_reachable(url)
        with _reporting_to(url):
            yield url
        return
    (scratch / "prefect").mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("PREFECT_HOME", str(scratch / "prefect"))
    from prefect.server.api.server import SubprocessASGIServer

    server = SubprocessASGIServer()
    try:
        server.start(timeout=STARTUP_SECONDS)
        with _reporting_to(server.api_url):
            yield server.api_url
    finally:
        server.stop()


def _check_reachable(url: str) -> None:
    from prefect.client.orchestration import get_client

    if problem := get_client(sync_client=True).api_healthcheck():
        raise FactoryError(
            f"The Prefect server at {url} does not answer ({problem}). "
            "Start it, or unset PREFECT_API_URL to use a temporary one."
        )


@contextmanager
def _reporting_to(url: str) -> Iterator[None]:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with temporary_settings({PREFECT_API_URL: url}):
        try:
            yield
        finally:
            # Left to exit handlers, these would write to a server that is gone.
            APILogWorker.drain_all()
            EventsWorker.drain_all()
