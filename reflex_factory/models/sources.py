"""Identifies weights without loading them."""

import json
from functools import cache
from pathlib import Path

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.hashing import digest, digest_files, files_under


def adapter_base(folder: Path) -> str | None:
    config = folder / "adapter_config.json"
    return json.loads(config.read_text())["base_model_name_or_path"] if config.is_file() else None


def require_weights(source: str) -> None:
    """Raises where `weights_hash` would, without reading gigabytes."""
    if not Path(source).is_dir():
        _hub_commit(source)
    elif base := adapter_base(Path(source)):
        require_weights(base)


def weights_hash(source: str) -> str:
    """A folder's content, or the commit of a Hugging Face model."""
    folder = Path(source)
    if not folder.is_dir():
        return _hub_commit(source)
    base = adapter_base(folder)
    files = tuple((file, file.stat().st_mtime_ns) for file in files_under(folder))
    return digest(_content(folder, files), base and weights_hash(base))


@cache
def _content(folder: Path, files: tuple[tuple[Path, int], ...]) -> str:
    return digest_files(folder, [file for file, _modified in files])


def _hub_commit(model_id: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model_id, "config.json")
        config = cached if isinstance(cached, str) else hf_hub_download(model_id, "config.json")
    except Exception as error:  # The hub's client raises from several unrelated hierarchies.
        raise FactoryError(
            f"{model_id} is neither a folder nor a model that can be downloaded "
            f"({type(error).__name__}). Check the name and the network; a gated model needs "
            "HF_TOKEN."
        ) from error
    return Path(config).parent.name
