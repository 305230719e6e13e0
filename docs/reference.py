"""Prints reference.md, from the commands' help and the settings' descriptions."""

import json
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from typer.main import get_command

from reflex_factory.cli.main import app
from reflex_factory.schemas.settings import Settings


def _row(*cells: object) -> str:
    """Return one row of a Markdown table."""
    return (
        "| "
        + " | ".join(" ".join(str(cell or "").split()).replace("|", "\\|") for cell in cells)
        + " |"
    )


def _commands(command: Any, words: str) -> Iterator[str]:
    """Yield a section for each command under `command`, which is typed as `words`."""
    for name, subcommand in getattr(command, "commands", {}).items():
        if hasattr(subcommand, "commands"):
            yield from _commands(subcommand, f"{words} {name}")
            continue
        yield f"\n### `{words} {name}`\n\n{' '.join(subcommand.help.split())}\n"
        yield "| argument | default | meaning |\n|---|---|---|"
        for option in subcommand.params:
            flag = option.opts[0] if option.opts[0].startswith("-") else option.name.upper()
            kind = option.type_descriptor.annotation
            choices = (
                f" One of: {', '.join(get_args(kind))}." if get_origin(kind) is Literal else ""
            )
            yield _row(f"`{flag}`", option.default and f"`{option.default}`", option.help + choices)


def _settings(section: BaseModel, prefix: str = "") -> Iterator[str]:
    """Yield a table row for each setting in `section`, and a heading for each top-level section."""
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, BaseModel):
            if not prefix:
                yield f"\n### `{name}`\n\n| setting | default | meaning |\n|---|---|---|"
            yield from _settings(value, f"{prefix}{name}.")
        else:
            default = [member.name for member in value] if name == "pool" else value
            yield _row(f"`{prefix}{name}`", f"`{json.dumps(default)}`", field.description)


def reference() -> str:
    lines = [
        "# Reference\n\n`make reference` writes this page.",
        "\n## Commands",
        *_commands(get_command(app), "reflex-factory"),
        "\n## Settings\n\nThose of `params.yaml`. Every role takes the keys of `models.policy`.\n",
        "| setting | default | meaning |\n|---|---|---|",
        *_settings(Settings()),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
