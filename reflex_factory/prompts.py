"""Prompts are template files in a `prompts` folder beside the code that uses them."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined


@cache
def _templates(folder: Path) -> Environment:
    return Environment(
        loader=FileSystemLoader(folder),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render_prompt(beside: str, name: str, /, **values: Any) -> str:
    """`beside` is the caller's `__file__`."""
    template = _templates(Path(beside).parent / "prompts").get_template(f"{name}.jinja")
    return template.render(values).strip()
