"""Runs a Prefect server in a process of its own, which ends when its standard input closes.

So it cannot outlive the command that started it, even after a kill -9. Only a server with a UI has
a scheduler.
"""

import socket
import sys
import threading

from reflex_factory.runtime.processes import collect_seldom


def serve(descriptor: int, *, with_ui: bool) -> None:
    """Serve Prefect on the listening socket with this file descriptor, until input closes."""
    import uvicorn
    from prefect.server.api.collections import KNOWN_VIEWS
    from prefect.server.api.server import create_app

    # Some pages would have the server fetch these from GitHub. With no address it uses its copies.
    KNOWN_VIEWS.update(dict.fromkeys(KNOWN_VIEWS, ""))
    server = uvicorn.Server(
        uvicorn.Config(create_app(ephemeral=not with_ui, final=True), log_level="error")
    )

    def stop_with_parent() -> None:
        sys.stdin.read()
        server.should_exit = True

    threading.Thread(target=stop_with_parent, daemon=True).start()
    server.run(sockets=[socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    collect_seldom()
    serve(int(sys.argv[1]), with_ui=sys.argv[2] == "ui")
