"""Imports what the embedded models need, in a process that will fork."""

from importlib import import_module

import torch

MODULES = ["reflex_factory.models.embedded.model", "transformers.modeling_utils", "peft"]


def preload() -> None:
    """Import the slow modules ahead of time, unless the machine has a GPU."""
    # An import may start CUDA, which a fork could then not use. Counting devices does not.
    if torch.cuda.device_count():
        return
    for module in MODULES:
        import_module(module)
