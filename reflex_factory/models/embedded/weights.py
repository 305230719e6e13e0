"""Loads a model or a LoRA checkpoint."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub.utils.tqdm import enable_progress_bars
from safetensors import SafetensorError
from transformers.integrations.deepspeed import is_deepspeed_zero3_enabled

from reflex_factory.models.sources import adapter_base
from reflex_factory.schemas.errors import FactoryError


def has_bfloat16() -> bool:
    """Return whether there is a GPU with native bfloat16. Emulated, it is slower than float32."""
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


def cpu_has_bfloat16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def inference_dtype() -> torch.dtype:
    return torch.bfloat16 if has_bfloat16() else torch.float32


@contextmanager
def loading(source: str) -> Iterator[None]:
    """Silence transformers' logs, and turn a failure to load `source` into a FactoryError."""
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    enable_progress_bars()  # Downloads still show theirs.
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise FactoryError(
            f"{source} cannot be loaded: {str(error).splitlines()[0]}\n"
            "Give a Hugging Face id or a folder of weights; a gated model needs HF_TOKEN."
        ) from error


def load_tokenizer(source: str) -> Any:
    with loading(source):
        return transformers.AutoTokenizer.from_pretrained(source)


def load_weights(source: str, dtype: torch.dtype, *, merge: bool = True) -> tuple[Any, Any]:
    """Return a model and its tokenizer.

    A LoRA adapter is merged into its base model, or with `merge` off is left to be trained further.
    """
    tokenizer = load_tokenizer(source)
    base = adapter_base(Path(source))
    with loading(source):
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(base or source, dtype=dtype)
        if base:
            from peft import PeftModel

            # ZeRO-3 gathers the adapter together with the base, so they must be of one type.
            upcast = not is_deepspeed_zero3_enabled()  # type: ignore[no-untyped-call]
            model = PeftModel.from_pretrained(
                model, source, is_trainable=not merge, autocast_adapter_dtype=upcast
            )
            model = model.merge_and_unload() if merge else model
    return model, tokenizer


def check_weights(source: str) -> None:
    """Raise FactoryError unless the weights load and give finite outputs."""
    model, tokenizer = load_weights(source, torch.bfloat16)
    with torch.inference_mode():
        logits = model(tokenizer("Hello", return_tensors="pt")["input_ids"]).logits
    if not logits.isfinite().all():
        raise FactoryError(f"{source} gives outputs that are not finite.")
