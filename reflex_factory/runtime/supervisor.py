"""Runs a server, and kills its whole process group when the server or its owner ends.

This script is started by its path, as the leader of a new process group, with the arguments
OWNER_PID COMMAND... It exits with the server's status.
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
    # Killing the group would kill this leader too, and lose the server's status. So the leader has
    # exited above with that status, and its fork kills the group once the leader is gone.
    while os.getpid() != leader and os.getppid() == leader:
        time.sleep(0.001)
    os.killpg(0, signal.SIGKILL)
