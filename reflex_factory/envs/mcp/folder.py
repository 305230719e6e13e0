"""Keeps a server's working folder as an archive, unpacks it for each state, and reads it back."""

import hashlib
import io
import os
import re
import shutil
import tarfile
import time
from pathlib import Path

from reflex_factory.envs.mcp.key_files import holds_keys, is_named_for_keys, without_passwords
from reflex_factory.envs.mcp.sqlite_file import COMPANIONS, HEADER, Database, read_database
from reflex_factory.envs.mcp.volatile import SLACK
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.text import shown

LARGEST_BYTES = 200 << 20
LONGEST_TEXT = 100_000
BINARY = "binary "
BOOKKEEPING = (".git", "__pycache__")
GIT_FILE_WITH_URLS = re.compile(r"/\.git/(.*/)?(config$|FETCH_HEAD$|logs/)")

# Each path has a database, a text, or the hash of anything else.
Files = dict[str, str | Database]


def pack(folder: Path, archive: Path) -> list[str]:
    """Store the folder but for its files of keys, and return their names.

    An archive keeps a nested repository and the files' times.
    """
    if not folder.is_dir():
        raise FactoryError(
            f"{shown(folder)} is not a folder. Name the one that the server works in."
        )
    if (folder / ".git").is_file():
        raise FactoryError(
            f"{shown(folder)} is a git worktree, so a copy would write to the original. Use a "
            "clone."
        )
    if archive.resolve().is_relative_to(folder.resolve()):
        raise FactoryError(
            f"{shown(folder)} holds this workspace. Name a folder with only the server's files."
        )
    if sum(path.lstat().st_size for path in folder.rglob("*")) > LARGEST_BYTES:
        raise FactoryError(
            f"{shown(folder)} is over {LARGEST_BYTES >> 20} MB, and is copied for every episode. "
            "Name a smaller sample."
        )
    secrets: list[str] = []
    # A time near the present is shown as a fixed one. A file that was saved a moment ago would be
    # shown so in a run's first stages and not in its last, and its rows would not replay.
    latest = int(time.time() - 2 * SLACK.total_seconds())
    with tarfile.open(archive, "w") as tar:

        def unless_secret(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
            path = folder / member.name
            member.mtime = min(member.mtime, latest)
            if member.name != "." and holds_keys(path):
                secrets.append(member.name.removeprefix("./"))
                return None
            if member.isfile() and GIT_FILE_WITH_URLS.search(member.name):
                content = without_passwords(path.read_bytes())
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
                return None
            return member

        tar.add(folder.resolve(), ".", filter=unless_secret)
    return secrets


def unpack(archive: Path, folder: Path) -> None:
    """Replace what is in a folder with the archive's files.

    The folder itself stays, because a running server has it as its working directory.
    """
    for entry in folder.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()
    try:
        with tarfile.open(archive) as tar:
            # An archive may have been made by hand, with its keys.
            members = [member for member in tar if not is_named_for_keys(member.name)]
            tar.extractall(folder, members, filter="data")
        # Reading a file moves an old access time to now, so it would depend on earlier episodes.
        for member in members:
            if member.isfile() or member.isdir():
                os.utime(folder / member.name, (time.time(), member.mtime))
    except tarfile.FilterError as error:
        raise FactoryError(
            f"The folder cannot be isolated: {error}. Remove that, and add it again."
        ) from error
    except (OSError, tarfile.TarError) as error:
        raise FactoryError(
            f"{shown(archive)} cannot be unpacked: {error}. Make it with tar."
        ) from error


def _content(path: Path, folder: Path, earlier: str | Database | None) -> str | Database:
    """Return a file in a form that can be compared: a database, its text, or its hash."""
    if path.is_symlink() or not path.is_file():
        return "(folder)" if path.is_dir() else "(link)"
    raw = path.read_bytes()
    if raw.startswith(HEADER) and (database := read_database(path, earlier)):
        return database
    if b"\0" in raw or len(raw) > LONGEST_TEXT:
        # Each process has its own copy of the folder, at another path.
        return BINARY + hashlib.sha256(raw.replace(bytes(folder), b"{folder}")).hexdigest()
    return raw.decode(errors="backslashreplace")


def contents(folder: Path, earlier: Files) -> Files:
    """Return the content of each file in a folder, without git's files and SQLite's journals.

    A database whose bytes are as they were `earlier` is not read again.
    """
    found: Files = {}
    companions: set[str] = set()
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if name in companions or set(name.split("/")) & set(BOOKKEEPING):
            continue
        found[name] = content = _content(path, folder, earlier.get(name))
        # A database may also be damaged, or still empty.
        if isinstance(content, Database) or not content or content.startswith(BINARY):
            companions.update(name + ending for ending in COMPANIONS)
    return found
