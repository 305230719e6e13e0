"""The command that starts a program inside bubblewrap."""

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from reflex_factory.schemas.errors import FactoryError

OVERRIDE = "REFLEX_NO_SANDBOX"
SCRATCH_BYTES = 64 << 20
PACKAGE = Path(__file__).parents[2]
SYSTEM = ["/usr", "/bin", "/lib", "/lib32", "/lib64", "/etc/ld.so.cache"]
PYTHON = [str(Path(sys.executable).resolve()), "-P", "-S", "-B"]


def _libraries() -> list[str]:
    return list(dict.fromkeys(sysconfig.get_path(name) for name in ("purelib", "platlib")))


def walls(readable: Sequence[Path | str], writable: Sequence[Path] = ()) -> list[str]:
    """What goes before a command. One that may write somewhere also gets /proc and a whole /tmp."""
    small = ("--new-session", "--remount-ro", "/dev", "--size", str(SCRATCH_BYTES))
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--dev", "/dev"),
        *(("--proc", "/proc") if writable else small),
        *("--tmpfs", "/tmp"),
        *(
            word
            for path in (*SYSTEM, *readable)
            for word in ("--ro-bind-try", str(path), str(path))
        ),
        *(word for path in writable for word in ("--bind", str(path), str(path))),
        *(() if writable else ("--remount-ro", "/", "--chdir", "/tmp")),
        "--",
    ]


def _around_ours(readable: list[Path]) -> list[str]:
    # In a checkout, schemas is a link that leads out of the package.
    ours = [PACKAGE, (PACKAGE / "schemas").resolve()]
    return walls([sys.base_prefix, *_libraries(), *ours, *readable])


@cache
def _why_unavailable() -> str | None:
    try:
        trial = subprocess.run(
            [*_around_ours([]), *PYTHON, "-c", ""], capture_output=True, text=True, check=False
        )
    except OSError:
        return "bubblewrap is not installed"
    return f"bubblewrap fails: {trial.stderr.strip()}" if trial.returncode else None


def jailed(module: str, readable: list[Path]) -> tuple[list[str], dict[str, str]]:
    """The command, and its whole environment: no key of ours is in it."""
    paths = os.pathsep.join([str(PACKAGE.parent), *_libraries()])
    # A set's order must be the same in every process, or results would not replay.
    variables = {"PYTHONPATH": paths, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "TZ": "UTC"}
    require_sandbox()
    before = [] if _why_unavailable() else _around_ours(readable)
    return [*before, *PYTHON, "-m", module], variables


def require_sandbox() -> None:
    if (cause := _why_unavailable()) and os.environ.get(OVERRIDE) != "1":
        raise FactoryError(
            f"This environment's code must run in a sandbox, and {cause}. Install it (Debian: apt "
            f"install bubblewrap), or put {OVERRIDE}=1 in .env to run the code with your "
            "permissions."
        )
