"""On PYTHONPATH, it has every Python process note each host that it tries, and blocks outside ones.

The hook runs before the look-up or the connection, so nothing leaves the process.
"""

import os
import re
import sys
from pathlib import Path

LOOK_UPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
LOOPBACK = re.compile(r"127(\.\d+){3}|::1|localhost|0\.0\.0\.0|::")


def watch(note):
    """Pass each host that this process tries to `note`, and refuse all but loopback."""

    def hook(event, arguments):
        if event in LOOK_UPS:
            host = arguments[0]
        elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
            host = arguments[1][0]
        else:
            return
        if host := host.decode() if isinstance(host, bytes) else host:
            note(host)
            if not LOOPBACK.fullmatch(host):
                raise PermissionError(f"A test may not contact {host}.")

    sys.addaudithook(hook)


def _log(host):
    with Path(_LOG).open("a") as log:
        print(host, file=log)


if _LOG := os.environ.get("HOSTS_LOG"):
    watch(_log)
