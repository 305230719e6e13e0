"""Builds the commands that start a program inside bubblewrap."""

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from reflex_factory.envs.sandbox.sockets import connection_filter
from reflex_factory.schemas.errors import FactoryError

OVERRIDE = "REFLEX_NO_SANDBOX"
SCRATCH_BYTES = 64 << 20
PACKAGE = Path(__file__).parents[2]
SYSTEM = ["/usr", "/bin", "/lib", "/lib32", "/lib64", "/etc/ld.so.cache"]
PYTHON = [str(Path(sys.executable).resolve()), "-P", "-S", "-B"]
# A contained program may keep temporary files here. They end with it.
PRIVATE_TEMP = "/dev/shm"
PRIVATE_TEMP_BYTES = 512 << 20


def _site_packages() -> list[str]:
    return list(dict.fromkeys(sysconfig.get_path(name) for name in ("purelib", "platlib")))


def _bubblewrap() -> list[str]:
    """Return the options that every sandbox has: its own namespaces, and no privileges."""
    program = shutil.which("bwrap") or "bwrap"
    return [program, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]


def bubblewrap_prefix(readable: Sequence[Path | str], writable: Sequence[Path] = ()) -> list[str]:
    """Return the bubblewrap command to put before a program that may see only these paths.

    It can also read the system's folders. With `writable`, it gets /proc and a /tmp of any size.
    """
    small = ("--new-session", "--remount-ro", "/dev", "--size", str(SCRATCH_BYTES))
    return [
        *_bubblewrap(),
        *("--dev", "/dev"),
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


def _python_only_prefix(readable: list[Path]) -> list[str]:
    """Return a bubblewrap prefix that lets Python import this package and its libraries."""
    # In a checkout, schemas is a link that leads out of the package.
    package = [PACKAGE, (PACKAGE / "schemas").resolve()]
    return bubblewrap_prefix([sys.base_prefix, *_site_packages(), *package, *readable])


@cache
def _filter_descriptor() -> int:
    """Return an open file that holds the seccomp filter which blocks connections."""
    descriptor = os.memfd_create("seccomp")
    os.write(descriptor, connection_filter() or b"")
    return descriptor


def contained(
    command: Sequence[str],
    copy: Path | None,
    emptied: Path | None = None,
    kept: Sequence[Path] = (),
) -> list[str]:
    """Return a command that runs a user's program with no connection, and writes only to `copy`.

    It can read what the user can, since its interpreter and libraries may be anywhere. `emptied`
    is a folder that it sees as empty and writable, but for the read-only folders in `kept`.
    """
    # Bubblewrap takes the filter as an open file, which the MCP client cannot pass on.
    with_filter = f'exec "$@" 9</proc/{os.getpid()}/fd/{_filter_descriptor()}'
    temporary = ("TMPDIR", "XDG_STATE_HOME", "XDG_RUNTIME_DIR")
    return [
        *("/bin/sh", "-c", with_filter, "sh"),
        *_bubblewrap(),
        *("--new-session", "--seccomp", "9", "--ro-bind", "/", "/", "--proc", "/proc"),
        *("--dev", "/dev", "--size", str(PRIVATE_TEMP_BYTES), "--tmpfs", PRIVATE_TEMP),
        *(word for name in temporary for word in ("--setenv", name, PRIVATE_TEMP)),
        *(("--tmpfs", str(emptied)) if emptied else ()),
        *(word for path in kept for word in ("--ro-bind", str(path), str(path))),
        *(("--bind", str(copy), str(copy)) if copy else ()),
        *("--", *command),
    ]


def _failure_of(command: list[str]) -> str | None:
    """Try a bubblewrap command, and return why it failed, or None if it ran."""
    try:
        trial = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
    except OSError:
        return "bubblewrap is not installed"
    return f"bubblewrap fails: {trial.stderr.strip()}" if trial.returncode else None


@cache
def _why_unavailable() -> str | None:
    """Return why `jailed` cannot sandbox code on this machine, or None if it can."""
    return _failure_of([*_python_only_prefix([]), *PYTHON, "-c", ""])


@cache
def why_nothing_is_contained() -> str | None:
    """Return why `contained` does not work on this machine, or None if it does."""
    if shutil.which("bwrap") is None:
        return "bubblewrap is not installed"
    if connection_filter() is None:
        return "connections can be blocked only on x86-64 and 64-bit ARM"
    return _failure_of(contained([*PYTHON, "-c", ""], None))


def jailed(module: str, readable: list[Path]) -> tuple[list[str], dict[str, str]]:
    """Return the command that runs a Python module in the sandbox, and all of its variables.

    Unlike a `contained` program, it can read only Python, its packages and `readable`. The
    variables are made from nothing, so that none of the user's keys is among them. Where bubblewrap
    is unusable and the user has set REFLEX_NO_SANDBOX=1, the command has no sandbox.
    """
    paths = os.pathsep.join([str(PACKAGE.parent), *_site_packages()])
    # A set's order must be the same in every process, or results would not replay.
    variables = {"PYTHONPATH": paths, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "TZ": "UTC"}
    require_sandbox()
    before = [] if _why_unavailable() else _python_only_prefix(readable)
    return [*before, *PYTHON, "-m", module], variables


def require_sandbox() -> None:
    """Raise if code cannot be sandboxed here, unless the user has chosen to run it without."""
    if (cause := _why_unavailable()) and os.environ.get(OVERRIDE) != "1":
        raise FactoryError(
            f"This environment's code must run in a sandbox, and {cause}. Install it (Debian: apt "
            f"install bubblewrap), or put {OVERRIDE}=1 in .env to run the code with your "
            "permissions."
        )
