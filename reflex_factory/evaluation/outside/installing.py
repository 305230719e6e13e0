"""Fetches a harness's source and builds its virtual environment, once each and atomically.

The harness itself is never installed. It is imported from its source, which stays untouched.
"""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import AsyncFileLock

from reflex_factory.envs.imported.bfcl_package import cache_folder
from reflex_factory.evaluation.outside.catalog import Harness, Release
from reflex_factory.evaluation.outside.children import last_line, run_logged
from reflex_factory.evaluation.outside.interpreters import find_python
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.hashing import digest

Commands = Sequence[Sequence[str | Path]]
# Some packages run code as they install, so pip and git get only what they need for the network.
PASSED_ON = ("PIP_", "GIT_SSL_", "GIT_CONFIG_", "SSL_CERT_", "XDG_", "LC_")
PASSED_ON_ENDINGS = ("_PROXY", "_CA_BUNDLE")


def _installer_variables() -> dict[str, str]:
    """Return the environment variables for pip and git, which leave out the user's API keys."""
    return {
        name: value
        for name, value in os.environ.items()
        if name in ("PATH", "HOME", "LANG", "TMPDIR")
        or name.startswith(PASSED_ON)
        or name.upper().endswith(PASSED_ON_ENDINGS)
    } | {"GIT_TERMINAL_PROMPT": "0", "PIP_NO_INPUT": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


async def _made_once(name: str, commands: Callable[[], Commands], what: str, cure: str) -> Path:
    """Return a cached folder. If it is missing, make it by running the commands in an empty one."""
    folder = cache_folder() / "benchmarks" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    async with AsyncFileLock(f"{folder}.lock"):
        if folder.is_dir():
            return folder
        steps = commands()
        print(f"Preparing {what}, once, in {folder}", file=sys.stderr)
        log = Path(f"{folder}.log")
        log.unlink(missing_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            staged = Path(scratch) / name
            staged.mkdir()
            for command in steps:
                try:
                    failed = await run_logged(command, _installer_variables(), staged, log)
                except OSError as error:
                    raise FactoryError(f"Could not prepare {what}: {error}. {cure}") from None
                if failed:
                    raise FactoryError(
                        f"Could not prepare {what}: {last_line(log)}\n{cure} The log is {log}."
                    )
            staged.replace(folder)
    return folder


async def virtual_environment(harness: Harness) -> Path:
    """Return the harness's virtual environment, building it on first use."""

    def commands() -> Commands:
        # The list is complete. Resolving it again would bring back what was left out, like torch.
        install = ["install", "--no-deps", "--requirement", str(harness.requirements)]
        return [
            [find_python(harness), "-m", "venv", "."],
            ["bin/python", "-m", "pip", *install],
        ]

    pins = re.sub(r"(?m)^#.*\n", "", harness.requirements.read_text())
    name = f"{harness.name}-venv-{digest(pins, harness.pythons)[:12]}"
    what = f"the virtual environment of {harness.name}"
    folder = await _made_once(name, commands, what, "Check that pip reaches a package index.")
    if not (folder / "bin" / "python").exists():
        raise FactoryError(f"The Python that made {folder} is gone. Delete that folder.")
    return folder


async def source(harness: Harness, checkout: Path | None) -> tuple[Path, str]:
    """Return the folder and version of the user's checkout, or else of the pinned harness."""
    origin = harness.origin
    if checkout is not None:
        checkout = checkout.expanduser().resolve()
        if not (checkout / harness.landmark).is_file():
            raise FactoryError(
                f"{checkout} is not a checkout of {harness.name}: it has no {harness.landmark}. "
                "Name the folder that has, or leave out --checkout to use the pinned version."
            )
        return checkout, await asyncio.to_thread(_version, checkout, harness.landmark)
    if isinstance(origin, Release):
        return await asyncio.to_thread(origin.unpack), origin.pin
    commands = [
        ["git", "init", "--quiet"],
        ["git", "fetch", "--quiet", "--depth=1", "--", origin.url, origin.commit],
        ["git", "checkout", "--quiet", "--detach", origin.commit],
    ]
    cure = f"Clone {origin.url} yourself, and pass --checkout {harness.name}=PATH."
    name, what = f"{harness.name}-{origin.commit[:12]}", f"the source of {harness.name}"
    return await _made_once(name, lambda: commands, what, cure), origin.commit


def _version(checkout: Path, landmark: str) -> str:
    """Return a checkout's commit, with `+changes` if it was edited, or else `unversioned`."""

    def git(*words: str) -> str:
        command = ["git", "--no-optional-locks", *words]
        done = subprocess.run(
            command, cwd=checkout, env=_installer_variables(), capture_output=True, check=True
        )
        return done.stdout.decode(errors="replace").strip()

    try:
        # A plain copy may lie inside some other repository, whose commit would mislead.
        git("ls-files", "--error-unmatch", "--", landmark)
        changed = git("status", "--porcelain", "--untracked-files=no", "--", ".")
        return git("rev-parse", "HEAD") + ("+changes" if changed else "")
    except (OSError, subprocess.CalledProcessError):
        return "unversioned"
