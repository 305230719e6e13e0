"""Runs the installed command as a user would."""

import os
import subprocess
import sysconfig


def run_command(*arguments, cwd, program="reflex-factory", ok=True, **variables):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PREFECT_", "OPENAI_"))
    }
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        [program, *map(str, arguments)],
        cwd=cwd,
        env=inherited | {"PATH": path} | variables,
        capture_output=True,
        text=True,
        timeout=420,
    )
    done.output = done.stdout + done.stderr
    assert "Traceback" not in done.output, done.output
    assert (done.returncode == 0) == ok, done.output
    return done
