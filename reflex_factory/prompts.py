"""Prompts and other texts are template files beside the code that uses them."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape


@cache
def _templates(folder: Path) -> Environment:
    return Environment(
        loader=FileSystemLoader(folder),
        autoescape=select_autoescape(["html.jinja"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def render_template(beside: str, name: str, /, **values: Any) -> str:
    """`beside` is the caller's `__file__`. In an HTML template every value is escaped."""
    return _templates(Path(beside).parent).get_template(f"{name}.jinja").render(values)


def render_prompt(beside: str, name: str, /, **values: Any) -> str:
    return render_template(beside, f"prompts/{name}", **values).strip()
