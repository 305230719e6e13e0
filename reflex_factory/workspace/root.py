"""Finds the workspace that the current folder is in. The base install can import this."""

from pathlib import Path


def find_root() -> Path | None:
    """Return the workspace that the current folder is in, or None."""
    here = Path.cwd()
    return next(filter(_is_workspace, (here, *here.parents)), None)


def _is_workspace(folder: Path) -> bool:
    """Return whether a folder is a DVC project whose pipeline runs reflex-factory."""
    is_dvc = (folder / "params.yaml").is_file() and (folder / ".dvc").is_dir()
    pipeline = folder / "dvc.yaml"
    return is_dvc and pipeline.is_file() and b"reflex-factory" in pipeline.read_bytes()
