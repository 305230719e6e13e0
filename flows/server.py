"""Finds or starts the Prefect server that a command's flows report to."""

import errno
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import certifi
from filelock import FileLock, Timeout

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.atomic import write_bytes

LEAST_FREE_BYTES = 4 << 20
STARTUP_SECONDS = 180
CERTIFICATE_END = "-----END CERTIFICATE-----\n"
# Commands print their own errors; tracebacks still reach Prefect's log.
QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}
# Only the UI has a use for block types, which take seconds to register.
NO_BLOCKS = {
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    "PREFECT_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
}


def _served_url(home: Path) -> str | None:
    """Return the URL of this workspace's `serve`, or None if that is not running.

    `serve` holds a lock for as long as it lives.
    """
    try:
        FileLock(home / "serve.lock").acquire(timeout=0).lock.release()
    except Timeout:
        return (home / "url").read_text() if (home / "url").is_file() else None
    return None


@contextmanager
def prefect_server(
    scratch: Path,
    ui_port: int | None = None,
    meanwhile: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> Iterator[str]:
    """Yield the URL of a Prefect server, to which flows report meanwhile.

    It is the server at PREFECT_API_URL or that of `serve`, or else a new one on loopback. Enter
    this before anything imports Prefect, which reads its settings on import. `meanwhile` is entered
    with the URL before the server is ready, so that other start-up work can overlap with it.
    """
    home = scratch / "prefect"
    home.mkdir(parents=True, exist_ok=True)
    if ui_port is None:
        os.environ.update(QUIET | os.environ)
    if url := os.environ.get("PREFECT_API_URL") or (None if ui_port else _served_url(home)):
        cure = "Start it, or unset PREFECT_API_URL to use a temporary one."
        with meanwhile(url), _reporting_to(url, cure):
            yield url
        return
    os.environ["PREFECT_HOME"] = str(home)
    _trust_one_authority(home)
    cure = f"See {home / 'server.log'}."
    with _own_server(home, ui_port) as url, meanwhile(url), _reporting_to(url, cure):
        yield url


def _trust_one_authority(home: Path) -> None:
    """Give Prefect a certificate bundle with a single authority in it, to save start-up time.

    Each of its many clients would otherwise load the whole bundle, though our server has no TLS.
    """
    first = certifi.contents().partition(CERTIFICATE_END)[0] + CERTIFICATE_END
    write_bytes(path := home / "authority.pem", first.encode())
    os.environ["PREFECT_API_SSL_CERT_FILE"] = str(path)


@contextmanager
def sole_server(scratch: Path) -> Iterator[Path]:
    """Hold the lock that allows one `serve` in a workspace, and yield the file for its URL."""
    (home := scratch / "prefect").mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(home / "serve.lock").acquire(timeout=1)
    except Timeout:
        raise FactoryError("This workspace is being served already. Stop that first.") from None
    with held:
        (home / "url").unlink(missing_ok=True)
        yield home / "url"


@contextmanager
def _own_server(home: Path, ui_port: int | None) -> Iterator[str]:
    """Run a Prefect server on loopback meanwhile, and yield its URL. `ui_port` gives it a UI."""
    # On a full disk the server's database would fail to open, and its log could not say why.
    if shutil.disk_usage(home).free < LEAST_FREE_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(home))
    try:
        # Requests queue on the listening socket until the server is ready.
        listener = socket.create_server(("127.0.0.1", ui_port or 0))
    except OSError as error:
        raise FactoryError(
            f"Port {ui_port} is not free. Choose another with --port, or set PREFECT_API_URL to "
            "join the server there."
        ) from error
    with listener, (home / "server.log").open("w") as output:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        ui = {
            "PREFECT_UI_API_URL": url,
            "PREFECT_UI_STATIC_DIRECTORY": str(home / "ui"),
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
            # Any page in the user's browser could otherwise start a run here.
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": url.removesuffix("/api"),
        }
        process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                f"{__package__}.temporary_server",
                str(listener.fileno()),
                "ui" if ui_port else "api",
            ],
            env=os.environ | (ui if ui_port else NO_BLOCKS),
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
    """Wait for the server at `url` and point Prefect at it. Flush logs and events on leaving."""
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
