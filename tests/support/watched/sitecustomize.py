"""On PYTHONPATH, it has every Python process note the hosts that it looks up or connects to."""

import os
import sys
from pathlib import Path


def _note(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    with Path(_LOG).open("a") as log:
        print(host.decode() if isinstance(host, bytes) else host, file=log)


if _LOG := os.environ.get("HOSTS_LOG"):
    sys.addaudithook(_note)
