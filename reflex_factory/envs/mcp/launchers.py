"""Has npx or uv download a server, so that it can then start with no network.

The launcher runs as it would for the user, but it does not start the server.
"""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from reflex_factory.envs.sandbox.jail import PRIVATE_TEMP
from reflex_factory.schemas.errors import ServerUnavailableError

FETCH_SECONDS = 600
# npm hands the server's command to this in place of a shell. Install scripts still run.
REPORTING_SHELL = """#!/bin/sh
[ "$npm_lifecycle_event" = npx ] || exec /bin/sh "$@"
printf '\\0%s\\0%s' "$PATH" "$2"
"""
UV_KINDS_OF_TARGET = ("--", "-m", "--module", "-s", "--script")
UV_OPTION_WITH_VALUE = re.compile(
    r"-[wcbifpPC]|--(from|with(-editable|-requirements)?|python(-platform)?|directory|project|"
    r"(\w+-)*package|(no-|only-)?group|(no-)?extra|(build-)?constraints|overrides|\w+-file|"
    r"(default-)?index|(extra-)?index-url|\w+-strategy|find-links|resolution|prerelease|color|"
    r"exclude-newer|link-mode|cache-dir|keyring-provider|torch-backend|allow-insecure-host)"
)


@dataclass(frozen=True)
class Launch:
    """How to start a server that needs no further download."""

    command: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    # A launcher's cache, in which it must be able to lock, and the parts that it only reads.
    cache: Path | None = None
    cached: list[Path] = field(default_factory=list)


def _run(command: list[str], variables: dict[str, str], cwd: Path) -> str:
    """Run a launcher and return what it printed, or raise if it fails or takes too long."""
    try:
        done = subprocess.run(
            command,
            env=os.environ | variables,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=FETCH_SECONDS,
            check=True,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        printed = error.stderr if isinstance(error.stderr, str) else "nothing, in ten minutes"
        raise ServerUnavailableError(
            f"{Path(command[0]).name} cannot fetch the server. Check its name, and the network. It "
            f"printed:\n{printed.strip()}"
        ) from None
    return done.stdout


def _from_npm(command: list[str], variables: dict[str, str], cwd: Path) -> Launch:
    """Have npm fetch the server, and return the command that npm would have started.

    The server is started without npx, which cannot run from a read-only cache.
    """
    with tempfile.TemporaryDirectory(prefix="reflex-factory-") as scratch:
        shell = Path(scratch, "shell")
        shell.write_text(REPORTING_SHELL)
        shell.chmod(0o700)
        settings = {"npm_config_script_shell": str(shell), "npm_config_prefer_offline": "true"}
        reported = _run(command, variables | settings, cwd).split("\0")
    if len(reported) < 3:
        return Launch(command)
    path, line = reported[-2:]
    program, *arguments = shlex.split(line)
    return Launch([shutil.which(program, path=path) or program, *arguments], {"PATH": path})


def _first_operand(words: list[str], start: int) -> int:
    """Return the index of the first word from `start` that is no option of uv, nor its value."""
    while start < len(words) and words[start].startswith("-"):
        start += 2 if UV_OPTION_WITH_VALUE.fullmatch(words[start]) else 1
    return start


def _lists_its_packages(path: Path) -> bool:
    """Return whether this is a script with inline metadata, as PEP 723 defines it."""
    return path.suffix == ".py" and path.is_file() and b"# /// script" in path.read_bytes()


def _uv_fetch(command: list[str], cwd: Path) -> list[str] | None:
    """Return the command that makes the same environment, and runs nothing in it."""
    place, is_tool = _first_operand(command, 1), Path(command[0]).name == "uvx"
    if not is_tool:
        is_tool = command[place : place + 2] == ["tool", "run"]
        if not is_tool and command[place : place + 1] != ["run"]:
            return None
        place = _first_operand(command, place + (2 if is_tool else 1))
    if place >= len(command):
        return None
    launcher = [word for word in command[:place] if word not in UV_KINDS_OF_TARGET]
    target = command[place]
    if not is_tool and _lists_its_packages(cwd / target):
        launcher += ["--no-project", "--with-requirements", target]
    if is_tool and not any(word.partition("=")[0] == "--from" for word in launcher):
        launcher += ["--from", target]
    return [*launcher, "python", "-c", ""]


def _from_uv(command: list[str], variables: dict[str, str], cwd: Path) -> Launch:
    """Have uv fetch the server, and return how to run the same command offline from its cache."""
    fetch = _uv_fetch(command, cwd)
    if fetch is None:
        return Launch(command)
    uv = str(Path(command[0]).with_name("uv"))
    # uvx writes to its folder of installed tools, so both runs get an empty one.
    with tempfile.TemporaryDirectory(prefix="reflex-factory-") as tools:
        _run(fetch, variables | {"UV_TOOL_DIR": tools}, cwd)
    # The sources of packages must be the same offline, or nothing is found in the cache.
    sources = {name: value for name, value in os.environ.items() if name.startswith("UV_")}
    cache = Path(_run([uv, "cache", "dir"], variables, cwd).strip()).resolve()
    offline = {"UV_OFFLINE": "1", "UV_CACHE_DIR": str(cache), "UV_TOOL_DIR": f"{PRIVATE_TEMP}/uv"}
    rebuilt: tuple[str, ...] = ("builds", "interpreter")
    if any(_lists_its_packages(cwd / word) for word in command):
        # Such a script has an environment of its own, which uv makes again from the cache.
        rebuilt += ("environments",)
    cached = [part for part in cache.glob("*/") if not part.name.startswith(rebuilt)]
    return Launch(command, sources | variables | offline, cache, cached)


def _through_env(command: list[str], variables: dict[str, str], cwd: Path) -> Launch:
    """Return the launch of `env NAME=VALUE... COMMAND`, whose command may be a launcher."""
    settings = list(takewhile(lambda word: re.match(r"\w+=", word), command[1:]))
    rest = command[1 + len(settings) :]
    if not rest or not (program := shutil.which(rest[0])):
        return Launch(command)
    given = dict(setting.split("=", 1) for setting in settings)
    launch = fetched([program, *rest[1:]], variables | given, cwd)
    return replace(launch, variables=given | launch.variables)


def fetched(command: list[str], variables: dict[str, str], cwd: Path) -> Launch:
    """Download what the command's launcher would, if it has one, and return how to start it."""
    launcher = Path(command[0]).name
    if launcher == "env":
        return _through_env(command, variables, cwd)
    if launcher == "npx" or (launcher == "npm" and command[1:2] in (["exec"], ["x"])):
        return _from_npm(command, variables, cwd)
    if launcher in ("uv", "uvx"):
        return _from_uv(command, variables, cwd)
    return Launch(command)
