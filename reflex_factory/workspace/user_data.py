"""Keeps the user's data out of git: the copy of a folder, and the tasks that quote from it.

Git ignores those files. In a workspace DVC keeps them, so a teammate gets them by `dvc pull`.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from reflex_factory.envs.migrations import read_spec
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.text import shown


def _run(folder: Path, *command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def keep_out_of_git(environment: Path, *, with_tasks: bool) -> list[str]:
    """Have git ignore a server's copy, and its tasks if asked. Return the names of those files."""
    mcp = read_spec(environment).mcp
    if mcp is None:
        return []
    names = [name for name in (mcp.folder, "tasks.yaml" if with_tasks else None) if name]
    if not names:
        return []
    ignore = environment / ".gitignore"
    lines = ignore.read_text(encoding="utf-8").splitlines() if ignore.exists() else []
    lines += [f"/{name}" for name in names if f"/{name}" not in lines]
    ignore.write_text("\n".join(lines) + "\n", encoding="utf-8")
    if shutil.which("git"):
        # Git does not ignore a file that it has already. Outside a repository this does nothing.
        _run(environment, "git", "rm", "--cached", "--force", "--ignore-unmatch", "--", *names)
    if not any((parent / ".dvc").is_dir() for parent in environment.absolute().parents):
        return names
    added = _run(environment, sys.executable, "-m", "dvc", "add", "--", *names)
    if added.returncode:
        raise FactoryError(
            f"The files are in {shown(environment)}, and git ignores them, but DVC failed: "
            f"{added.stderr.strip()}\nThere, run `dvc add {' '.join(names)}`."
        )
    return names
