"""Linear layers on oneDNN, whose products beat torch's default on many CPUs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor

from reflex_factory.models.embedded.weights import cpu_has_bfloat16

# Below this many weights, converting the inputs costs more than bfloat16 saves.
LARGE_LAYER = 2**18


def _on_one_dnn() -> bool:
    return not torch.cuda.is_available() and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]


def product_dtype(like: Tensor, weights: int) -> torch.dtype:
    """Where the CPU has bfloat16, it doubles their speed."""
    native = like.is_cpu and cpu_has_bfloat16()
    return torch.bfloat16 if native and weights >= LARGE_LAYER else like.dtype


def _for_products(weight: Tensor) -> Tensor:
    return weight.to(product_dtype(weight, weight.numel()))


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    bias = bias if bias is None else bias.to(weight.dtype)
    linear = torch.ops.mkldnn._linear_pointwise
    outputs = linear(inputs.to(weight.dtype), weight, bias, "none", [], "")
    return outputs if torch.is_autocast_enabled("cpu") else outputs.to(inputs.dtype)


class _PackedLinear(torch.nn.Module):
    """Packing the weight beforehand pays at the small sizes of decoding."""

    def __init__(self, layer: Any, *, bfloat16: bool = True) -> None:
        super().__init__()
        weight = layer.weight.detach()
        for adapter in getattr(layer, "active_adapters", []):
            weight = weight + layer.get_delta_weight(adapter).detach()
        weight = _for_products(weight) if bfloat16 else weight
        self._packed = torch.ops.mkldnn._reorder_linear_weight(weight, 32)
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Any:
        return _product(inputs, self._packed, self.bias)


class _FrozenProduct(torch.autograd.Function):
    """oneDNN's operator has no gradient of its own."""

    @staticmethod
    def forward(context: Any, weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Any:
        context.weight = weight
        return _product(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        return None, None, _product(gradients[0], context.weight.t())


def speed_up_frozen_layers(model: Any) -> None:
    """For LoRA, where nearly all the work is in layers that do not learn."""
    # They must stay in float32, so a head that is tied to them is held twice.
    embeddings = [each.weight for each in model.modules() if isinstance(each, torch.nn.Embedding)]
    for name, layer in model.named_modules() if _on_one_dnn() else []:
        if type(layer) is torch.nn.Linear and not layer.weight.requires_grad and "lora" not in name:
            weight = _for_products(layer.weight)
            if all(layer.weight is not each for each in embeddings):
                layer.weight.data = weight
            product = partial(_FrozenProduct.apply, weight, layer.bias)
            layer.forward = product  # type: ignore[method-assign]


@contextmanager
def mixed_precision(model: Any) -> Iterator[None]:
    """Where a CPU's products are in bfloat16, so is what lies between them: half the memory."""
    embeddings = next(
        each.weight for each in model.modules() if isinstance(each, torch.nn.Embedding)
    )
    if product_dtype(embeddings, embeddings.shape[-1] ** 2) == embeddings.dtype:
        yield
        return
    from peft.helpers import disable_input_dtype_casting

    with torch.autocast("cpu"), disable_input_dtype_casting(model):
        yield


def _packable(module: Any, prefix: str = "") -> Iterator[str]:
    """The names of the linear layers. One with a LoRA adapter counts as a single layer."""
    for name, child in module.named_children() if _on_one_dnn() else []:
        if type(getattr(child, "base_layer", child)) is torch.nn.Linear:
            yield prefix + name
        else:
            yield from _packable(child, f"{prefix}{name}.")


def prepare_for_generation(model: Any, *, bfloat16: bool = True) -> Any:
    model.eval().requires_grad_(False)
    for name in list(_packable(model)):
        model.set_submodule(name, _PackedLinear(model.get_submodule(name), bfloat16=bfloat16))
    return model.cuda() if torch.cuda.is_available() else model


@contextmanager
def generating(model: Any) -> Iterator[None]:
    """Lends a model that is being trained to the engine, and gives it back unchanged."""
    layers = {name: model.get_submodule(name) for name in _packable(model)}
    training = model.training
    try:
        for name, layer in layers.items():
            model.set_submodule(name, _PackedLinear(layer))
        model.eval()
        yield
    finally:
        for name, layer in layers.items():
            model.set_submodule(name, layer)
        model.train(training)
