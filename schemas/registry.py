"""Keeps the named parts that users can add to, such as fault kinds and environment sources."""

import pkgutil
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any, TypeVar

from reflex_factory.schemas.errors import FactoryError

P = TypeVar("P", bound=type)


class Registry:
    """The classes of one kind of part, by name.

    A built-in part is a module of `package` with the part's name. `noun` names the kind in errors.
    """

    def __init__(self, noun: str, package: str | None = None) -> None:
        self._noun, self._package = noun, package
        self.added: dict[str, Any] = {}

    @cached_property
    def built_in(self) -> list[str]:
        """Return the names of the built-in parts, without importing them."""
        folders = import_module(self._package).__path__ if self._package else []
        return [module.name for module in pkgutil.iter_modules(folders)]

    def __contains__(self, name: object) -> bool:
        return name in self.added or name in self.built_in

    def __getitem__(self, name: str) -> Any:
        """Return a part's class. Some are slow to import, so none is imported until now."""
        if name not in self:
            raise FactoryError(
                f"There is no {self._noun} {name}. Choose from: {', '.join(self)}; or register it."
            )
        if name not in self.added:
            import_module(f"{self._package}.{name}")
        return self.added[name]

    def __iter__(self) -> Iterator[str]:
        names = dict.fromkeys([*self.built_in, *self.added])
        return iter(sorted(names, key=lambda name: getattr(self[name], "order", 0)))

    def add(self, part: Any) -> None:
        """Register a class under its `name`, which must not be that of a built-in part."""
        name = getattr(part, "name", "")
        taken = name in self.built_in and part.__module__ != f"{self._package}.{name}"
        if taken or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise FactoryError(
                f"{part.__name__} needs a `name` of its own, in lower-case letters, digits and _."
            )
        self.added[name] = part

    def checked(self, name: str) -> str:
        """Return `name` if it is registered. Otherwise raise ValueError, as validators do."""
        if name not in self:
            *others, last = map(repr, self)
            raise ValueError(f"must be {', '.join(others)} or {last}")
        return name


FAULT_KINDS = Registry("fault kind", "reflex_factory.faults.kinds")
SOURCES = Registry("environment source", "reflex_factory.envs.sources")


def register(part: P) -> P:
    """Put a subclass of `Stage`, `FaultKind`, `SkillAction` or `Source` to use, as a decorator."""
    if not isinstance(registry := getattr(part, "registry", None), Registry):
        raise FactoryError(
            f"{part.__name__} must subclass Stage, FaultKind, SkillAction or Source."
        )
    registry.add(part)
    return part
