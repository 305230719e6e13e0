"""Prompts and other texts are template files beside the code that uses them."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

# An underscore inside a word is no emphasis, and tool names stay readable with it.
MARKUP = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|:(?=//)|(?<=www)\.")
LIST_NUMBER = re.compile(r"^(\d+)([.)])")


def _line(text: object) -> str:
    return " ".join(str(text).split())


def _markdown_text(text: object) -> str:
    return LIST_NUMBER.sub(r"\1\\\2", MARKUP.sub(r"\\\g<0>", _line(text)))


@cache
def _templates(folder: Path) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(folder),
        autoescape=select_autoescape(["html.jinja"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"line": _line, "md": _markdown_text}
    return templates


def render_template(beside: str, name: str, /, **values: Any) -> str:
    """`beside` is the caller's `__file__`. In an HTML template every value is escaped."""
    return _templates(Path(beside).parent).get_template(f"{name}.jinja").render(values)


def render_prompt(beside: str, name: str, /, **values: Any) -> str:
    return render_template(beside, f"prompts/{name}", **values).strip()
