"""A process that has made a run's slow imports, and forks for each stage and each trainer.

Those are started as commands, and the imports are most of what a small one costs. The command
hands its arguments, variables and streams to a fork, and exits as the fork does.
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
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pkgutil import resolve_name

ADDRESS = "REFLEX_WARM_ADDRESS"
LISTENER = "REFLEX_WARM_LISTENER"
STREAMS = [0, 1, 2]
_in_fork = False


@contextmanager
def warm_process(environment: dict[str, str], preloads: list[str]) -> Iterator[dict[str, str]]:
    """Yields the variables by which commands find it. Only on Linux is such a fork safe.

    `preloads` name functions, as module:name. Each but the first waits until no command does.
    """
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
            [sys.executable, "-P", "-m", "reflex_factory", *preloads],
            env=environment | {LISTENER: str(listener.fileno())},
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
        )
        listener.close()
        with process:
            try:
                yield {ADDRESS: address}
            finally:
                process.kill()


def hand_over(main: str) -> int | None:
    """Has a fork run this command's main function, and returns its exit status or minus its signal.

    None if there is none to ask.
    """
    if _in_fork or not (address := os.environ.get(ADDRESS)):
        return None
    place = os.getcwd()  # noqa: PTH109
    request = {"main": main, "argv": sys.argv, "cwd": place, "variables": dict(os.environ)}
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
        return int(replies.readline() or 1)


def _become_command(connection: socket.socket) -> str:
    global _in_fork
    _in_fork = True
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
    return str(request["main"])


def _fork_and_report(connection: socket.socket) -> None:
    """Returns only in the fork. This process stays to tell the command how that ended."""
    if fork := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])
        with suppress(OSError):
            connection.sendall(f"{status}\n".encode())
        os._exit(0)


def _preload(function: str) -> None:
    resolve_name(function)()
    # The forks' collectors would otherwise walk, and so copy, every page.
    gc.freeze()


def wait_for_commands() -> Callable[[], None] | None:
    """In the warm process, returns only in its forks, with what to run. In any other, None."""
    if not (descriptor := os.environ.pop(LISTENER, None)):
        return None
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    first, *later = sys.argv[1:]
    _preload(first)
    reporters: list[int] = []
    with socket.socket(fileno=int(descriptor)) as listener:
        watched = [listener.fileno(), sys.stdin.fileno()]
        while sys.stdin.fileno() not in (
            ready := select.select(watched, [], [], 0 if later else None)[0]
        ):
            if not ready:
                _preload(later.pop(0))
                continue
            connection = listener.accept()[0]
            reporters = [each for each in reporters if not os.waitpid(each, os.WNOHANG)[0]]
            if (reporter := os.fork()) == 0:
                _fork_and_report(connection)
                signal.signal(signal.SIGINT, on_interrupt)
                main: Callable[[], None] = resolve_name(_become_command(connection))
                return main
            reporters.append(reporter)
            connection.close()
    os._exit(0)
