"""Loads a model or a LoRA checkpoint."""

from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub.utils.tqdm import enable_progress_bars
from safetensors import SafetensorError

from reflex_factory.models.sources import adapter_base
from reflex_factory.schemas.errors import FactoryError


def has_bfloat16() -> bool:
    # On a CPU without native support, bfloat16 is many times slower than float32.
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported()


def load_weights(source: str, dtype: torch.dtype) -> tuple[Any, Any]:
    """The model, with any adapter merged in, and its tokenizer."""
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    enable_progress_bars()  # Downloads still show theirs.
    base = adapter_base(Path(source))
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(base or source, dtype=dtype)
        if base:
            from peft import PeftModel

            model = PeftModel.from_pretrained(model, source).merge_and_unload()
    except (OSError, ValueError, SafetensorError) as error:
        raise FactoryError(
            f"{source} cannot be loaded: {str(error).splitlines()[0]}\n"
            "Give a Hugging Face id or a folder of weights; a gated model needs HF_TOKEN."
        ) from error
    return model, tokenizer


def check_weights(source: str) -> None:
    """Raises FactoryError unless the weights load and give finite outputs."""
    model, tokenizer = load_weights(source, torch.bfloat16)
    with torch.inference_mode():
        logits = model(tokenizer("Hello", return_tensors="pt")["input_ids"]).logits
    if not logits.isfinite().all():
        raise FactoryError(f"{source} gives outputs that are not finite.")


class _PackedLinear(torch.nn.Module):
    """oneDNN's pre-packed product, two to three times as fast on a CPU at decoding sizes."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 32)
        self.bias = linear.bias

    def forward(self, inputs: torch.Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self.bias, "none", [], "")


def prepare_for_generation(model: Any) -> Any:
    model.eval().requires_grad_(False)
    if torch.cuda.is_available():
        return model.cuda()
    if torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        names = [name for name, module in model.named_modules() if type(module) is torch.nn.Linear]
        for name in names:
            model.set_submodule(name, _PackedLinear(model.get_submodule(name)))
    return model
