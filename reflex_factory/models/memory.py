"""Gives freed memory back to the system."""

import ctypes
import gc
import sys


def release_memory() -> None:
    """glibc keeps freed tensors in its heap, where they would add to the next model's peak."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
