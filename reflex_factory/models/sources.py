"""Identifies weights without loading them."""

import json
from functools import cache
from pathlib import Path

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.hashing import digest, digest_files, files_under


def adapter_base(folder: Path) -> str | None:
    """Return the base model of the LoRA adapter in `folder`, or None if it holds no adapter."""
    config = folder / "adapter_config.json"
    return json.loads(config.read_text())["base_model_name_or_path"] if config.is_file() else None


def require_weights(source: str) -> None:
    """Raise FactoryError unless the weights exist, without reading gigabytes to hash them."""
    if not Path(source).is_dir():
        _hub_commit(source)
    elif base := adapter_base(Path(source)):
        require_weights(base)


def weights_hash(source: str) -> str:
    """Return a hash of a folder of weights and its base, or a Hugging Face model's commit."""
    folder = Path(source)
    if not folder.is_dir():
        return _hub_commit(source)
    base = adapter_base(folder)
    files = tuple((file, file.stat().st_mtime_ns) for file in files_under(folder))
    return digest(_folder_hash(folder, files), base and weights_hash(base))


@cache
def _folder_hash(folder: Path, files: tuple[tuple[Path, int], ...]) -> str:
    """Hash the files. Their modification times are passed only to keep the cache fresh."""
    return digest_files(folder, [file for file, _modified in files])


def _hub_commit(model_id: str) -> str:
    """Return the commit of a Hugging Face model, from the local cache if it is there."""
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
