"""Controls when the memory of freed tensors goes back to the system. It acts only under glibc."""

import ctypes
import gc
import sys

# From malloc.h.
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
NEVER = -1
# These variables turn off glibc's caches of small chunks. Such chunks keep the memory of freed
# tensors from being merged, so a heap that is never trimmed would keep growing.
UNFRAGMENTED = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"}


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)


def keep_freed_memory() -> None:
    """Make the allocator keep freed memory for reuse.

    Otherwise each large tensor is mapped anew, and the kernel zeroes it page by page.
    """
    _call_glibc("mallopt", M_MMAP_MAX, 0)
    _call_glibc("mallopt", M_TRIM_THRESHOLD, NEVER)


def release_memory() -> None:
    """Return freed memory to the system, so that it does not add to the next model's peak."""
    gc.collect()
    _call_glibc("malloc_trim", 0)
