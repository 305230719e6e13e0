"""The command that starts a harness inside bubblewrap.

ACEBench and BFCL pass what the model wrote to `eval`, and ToolSandbox runs it in a console.
So a harness has no network, and sees none of the user's files.
"""

import os
import shutil
from pathlib import Path

from reflex_factory.envs.sandbox.jail import OVERRIDE, SYSTEM, require_sandbox


def walls(venv: Path, source: Path, writable: list[Path]) -> list[str]:
    """What goes before the command. It is empty if the user has turned the sandbox off."""
    if os.environ.get(OVERRIDE) == "1":
        return []
    require_sandbox()
    base_python = (venv / "bin" / "python").resolve().parents[1]
    readable = [*SYSTEM, str(base_python), str(venv), str(source)]
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL"),
        *("--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"),
        *(word for path in readable for word in ("--ro-bind-try", path, path)),
        *(word for path in writable for word in ("--bind", str(path), str(path))),
        "--",
    ]
