"""Orders work so that a cap on its amount does not favour any group."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import chain, zip_longest
from typing import TypeVar

T = TypeVar("T")


def round_robin(items: Iterable[T], group: Callable[[T], Hashable]) -> list[T]:
    """Return the items round-robin by group, so that any first N cover the groups evenly."""
    groups: dict[Hashable, list[T]] = defaultdict(list)
    for item in items:
        groups[group(item)].append(item)
    return [item for item in chain.from_iterable(zip_longest(*groups.values())) if item is not None]
