"""Linear layers on oneDNN, whose float32 products beat torch's default on many CPUs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor


def _on_one_dnn() -> bool:
    return not torch.cuda.is_available() and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class _PackedLinear(torch.nn.Module):
    """Packing the weight beforehand pays at the small sizes of decoding."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        weight = layer.weight.detach()
        for adapter in getattr(layer, "active_adapters", []):
            weight = weight + layer.get_delta_weight(adapter).detach()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(weight, 32)
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Any:
        return _product(inputs, self._packed, self.bias)


class _FrozenProduct(torch.autograd.Function):
    """oneDNN's operator has no gradient of its own."""

    @staticmethod
    def forward(context: Any, layer: torch.nn.Linear, inputs: Tensor) -> Any:
        context.weight = layer.weight
        return _product(inputs, layer.weight, layer.bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        return None, _product(gradients[0], context.weight.t())


def speed_up_frozen_layers(model: Any) -> None:
    """For LoRA, where nearly all the work is in layers that do not learn."""
    for name, layer in model.named_modules() if _on_one_dnn() else []:
        if type(layer) is torch.nn.Linear and not layer.weight.requires_grad and "lora" not in name:
            layer.forward = partial(_FrozenProduct.apply, layer)  # type: ignore[method-assign]


def _packable(module: Any, prefix: str = "") -> Iterator[str]:
    """The names of the linear layers. One with a LoRA adapter counts as a single layer."""
    for name, child in module.named_children() if _on_one_dnn() else []:
        if type(getattr(child, "base_layer", child)) is torch.nn.Linear:
            yield prefix + name
        else:
            yield from _packable(child, f"{prefix}{name}.")


def prepare_for_generation(model: Any) -> Any:
    model.eval().requires_grad_(False)
    for name in list(_packable(model)):
        model.set_submodule(name, _PackedLinear(model.get_submodule(name)))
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
