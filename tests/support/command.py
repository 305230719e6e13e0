"""Runs the installed command as a user would."""

import os
import signal
import subprocess
import sysconfig
from pathlib import Path
from types import SimpleNamespace

from reflex_factory.runtime.telemetry import NO_TELEMETRY


def start_command(
    *arguments, cwd, program="reflex-factory", output=subprocess.PIPE, errors=None, **variables
):
    inherited = {
        name: value
        for name, value in os.environ.items()
        # The commands must turn telemetry off by themselves.
        if not name.startswith(("PREFECT_", "OPENAI_")) and name not in NO_TELEMETRY
    }
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    return subprocess.Popen(
        [program, *map(str, arguments)],
        cwd=cwd,
        env=inherited | {"PATH": path} | variables,
        stdout=output,
        stderr=errors or output,
        text=True,
        start_new_session=True,
        # A test run in the background inherits an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def run_command(*arguments, ok=True, **options):
    with start_command(*arguments, **options) as process:
        stdout, stderr = process.communicate()
    output = stdout + stderr
    assert "Traceback" not in output, output
    assert (process.returncode == 0) == ok, output
    return SimpleNamespace(stdout=stdout, stderr=stderr, output=output)


def watching_hosts(log):
    """Variables under which a command, and all that it starts, list their hosts in `log`."""
    paths = [str(Path(__file__).with_name("watched")), *filter(None, [os.getenv("PYTHONPATH")])]
    return {"HOSTS_LOG": str(log), "PYTHONPATH": os.pathsep.join(paths)}
