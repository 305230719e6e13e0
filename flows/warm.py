"""A process that has imported Prefect and the gates, and forks once for each stage of a run.

DVC starts every stage as a command, and those imports are most of what a small stage costs. The
command hands its arguments, variables and streams to a fork, and exits as the fork does.
"""

import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

ADDRESS = "REFLEX_WARM_ADDRESS"
LISTENER = "REFLEX_WARM_LISTENER"
PRELOADED = ["reflex_factory.flows.stages", "great_expectations", "openai", "aiohttp"]
WITH_MODELS = "REFLEX_WARM_MODELS"
STREAMS = [0, 1, 2]


@contextmanager
def warm_process(environment: dict[str, str], *, with_models: bool) -> Iterator[dict[str, str]]:
    """Yields the variables by which commands find it. Only on Linux is such a fork safe."""
    if sys.platform != "linux":
        yield {}
        return
    # The folder is private, and with it the socket.
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(address := f"{folder}/stages")
        except OSError:  # The path is too long for a socket.
            yield {}
            return
        listener.listen()
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "reflex_factory"],
            env=environment
            | {LISTENER: str(listener.fileno())}
            | ({WITH_MODELS: "1"} if with_models else {}),
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
        )
        listener.close()
        with process:
            try:
                yield {ADDRESS: address}
            finally:
                process.kill()


def hand_over() -> int | None:
    """Has a fork run this command, and returns its exit status. None if there is none to ask."""
    if not (address := os.environ.pop(ADDRESS, None)):
        return None
    request = {"argv": sys.argv, "cwd": os.getcwd(), "variables": dict(os.environ)}  # noqa: PTH109
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile() as replies:
        try:
            connection.connect(address)
            socket.send_fds(connection, [b"\0"], STREAMS)
            connection.sendall(json.dumps(request).encode() + b"\n")
            if not replies.readline():
                return None
        except OSError:
            return None
        # The fork hears Ctrl-C too, and needs a moment to report it.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        status = int(replies.readline() or 1)
    if status == -signal.SIGKILL:
        print("The stage was killed, perhaps for lack of memory.", file=sys.stderr)
    return 128 - status if status < 0 else status


def _become_command(connection: socket.socket) -> None:
    owner = os.dup(sys.stdin.fileno())
    streams = socket.recv_fds(connection, 1, len(STREAMS))[1]
    request = json.loads(connection.makefile().readline())
    for theirs, ours in zip(streams, STREAMS, strict=True):
        os.dup2(theirs, ours)
        os.close(theirs)
    os.chdir(request["cwd"])
    os.environ.update(request["variables"])
    sys.argv = request["argv"]

    def end_with_either() -> None:
        select.select([connection.fileno(), owner], [], [])
        os._exit(1)

    threading.Thread(target=end_with_either, daemon=True).start()
    connection.sendall(b"started\n")


def _import_for_models() -> None:
    from reflex_factory.models.embedded.preloading import preload

    preload()
    gc.freeze()


def wait_for_commands() -> None:
    """In the warm process, returns only in its forks. In any other, returns at once."""
    if not (descriptor := os.environ.pop(LISTENER, None)):
        return
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    for module in PRELOADED:
        import_module(module)
    # The forks' collectors would otherwise walk, and so copy, every page.
    gc.freeze()
    with socket.socket(fileno=int(descriptor)) as listener:
        while (
            sys.stdin.fileno()
            not in select.select([listener.fileno(), sys.stdin.fileno()], [], [])[0]
        ):
            connection = listener.accept()[0]
            if (fork := os.fork()) == 0:
                signal.signal(signal.SIGINT, on_interrupt)
                _become_command(connection)
                return
            # While the first stage runs, which has no need of them.
            if os.environ.pop(WITH_MODELS, None):
                _import_for_models()
            status = os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])
            with connection, suppress(OSError):
                connection.sendall(f"{status}\n".encode())
    os._exit(0)
