"""Runs a server, and ends its whole process group when it or our own parent ends.

Started by path, as the leader of a new group, with OWNER_PID COMMAND...
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress

if __name__ == "__main__":
    owner, server = int(sys.argv[1]), subprocess.Popen(sys.argv[2:])
    while server.returncode is None and os.getppid() == owner:
        with suppress(subprocess.TimeoutExpired):
            server.wait(0.25)
    os.killpg(0, signal.SIGKILL)
