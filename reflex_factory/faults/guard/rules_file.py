"""The rules as YAML."""

from pathlib import Path

from reflex_factory.schemas.guard_rules import Rules
from reflex_factory.store.atomic import write_bytes
from reflex_factory.store.user_files import as_yaml, read_yaml

HEADER = "# Learned from clean runs. Edit or delete any rule; docs/guard.md explains each key.\n"


def write_rules(path: Path, rules: Rules) -> None:
    always = rules.model_dump(include={"format_version", "budget"})
    write_bytes(path, (HEADER + as_yaml(always | rules.model_dump(exclude_defaults=True))).encode())


def read_rules(path: Path) -> Rules:
    return read_yaml(path, Rules)
