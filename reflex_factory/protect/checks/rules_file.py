"""The rules as YAML."""

from pathlib import Path

from reflex_factory.schemas.guard_rules import Rules
from reflex_factory.store.atomic import write_bytes
from reflex_factory.store.user_files import read_yaml, versioned_yaml

HEADER = "# Learned from clean runs. Edit or delete any rule; docs/guard.md explains each key.\n"


def write_rules(path: Path, rules: Rules) -> None:
    write_bytes(path, (HEADER + versioned_yaml(rules, "budget")).encode())


def read_rules(path: Path) -> Rules:
    return read_yaml(path, Rules)
