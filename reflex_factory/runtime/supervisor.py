"""Runs a server, and ends its whole process group when it or our own parent ends.

Started by path, as the leader of a new group, with OWNER_PID COMMAND... It exits as the server did.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

if __name__ == "__main__":
    owner, server = int(sys.argv[1]), subprocess.Popen(sys.argv[2:])
    while server.returncode is None and os.getppid() == owner:
        with suppress(subprocess.TimeoutExpired):
            server.wait(0.25)
    leader = os.getpid()
    if server.returncode is not None and os.fork():
        os._exit(server.returncode if server.returncode >= 0 else 128 - server.returncode)
    # The group is killed by a copy of this process, once the status has been handed on.
    while os.getpid() != leader and os.getppid() == leader:
        time.sleep(0.001)
    os.killpg(0, signal.SIGKILL)
