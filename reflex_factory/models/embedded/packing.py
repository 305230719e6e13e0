"""oneDNN's pre-packed products, two to three times as fast on a CPU at decoding sizes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch


class _PackedLinear(torch.nn.Module):
    def __init__(self, layer: Any) -> None:
        super().__init__()
        weight = layer.weight.detach()
        for adapter in getattr(layer, "active_adapters", []):
            weight = weight + layer.get_delta_weight(adapter).detach()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(weight, 32)
        self.bias = layer.bias

    def forward(self, inputs: torch.Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self.bias, "none", [], "")


def _packable(module: Any, prefix: str = "") -> Iterator[str]:
    """The names of the linear layers. One with a LoRA adapter counts as a single layer."""
    if torch.cuda.is_available() or not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return
    for name, child in module.named_children():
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
