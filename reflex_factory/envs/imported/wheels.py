"""Fetches pinned wheels into the user's cache, without installing them or what they require."""

import hashlib
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from reflex_factory.schemas.errors import FactoryError


def cache_folder() -> Path:
    """Return the folder in which this user's downloads and sign-ins are kept."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "reflex-factory"


def _download(release: str, sha256: str, folder: Path) -> Path:
    """Have pip download one wheel into `folder`, check its hash, and return its path."""
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    done = subprocess.run(
        [*command, "--dest", folder, release], capture_output=True, text=True, check=False
    )
    wheel = next(folder.glob("*.whl"), None)
    if wheel is None:
        cause = (done.stderr.strip().splitlines() or ["no wheel came"])[-1]
        raise FactoryError(
            f"pip could not fetch {release}: {cause}. It is needed once, from your package index."
        )
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != sha256:
        raise FactoryError(
            f"Your package index has another file than PyPI's for {release}. Use PyPI."
        )
    return wheel


def unpacked(wheels: dict[str, str], note: str) -> Path:
    """Return a cached folder with the files of these wheels, which are fetched the first time.

    `wheels` has the SHA-256 of each NAME==VERSION, and the folder is named after the first. `note`
    is shown to the user during the download.
    """
    # The proxy imports this module, and its install may lack filelock.
    from filelock import FileLock

    first = next(iter(wheels))
    folder = cache_folder() / first.replace("==", "-")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            print(f"Fetching {first} ({note})", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                files = Path(scratch) / "files"
                for release, sha256 in wheels.items():
                    with zipfile.ZipFile(
                        _download(release, sha256, Path(scratch, sha256))
                    ) as wheel:
                        wheel.extractall(files)
                files.replace(folder)
    return folder
