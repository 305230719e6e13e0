"""Renders prompts and other texts, which are Jinja files beside the code that uses them."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

# An underscore inside a word is no emphasis, and tool names stay readable with it.
MARKUP = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|:(?=//)|(?<=www)\.")
LIST_NUMBER = re.compile(r"^(\d+)([.)])")


def _line(text: object) -> str:
    """Return the text on one line, with single spaces."""
    return " ".join(str(text).split())


def _markdown_text(text: object) -> str:
    """Return the text on one line, escaped so that Markdown shows it literally."""
    return LIST_NUMBER.sub(r"\1\\\2", MARKUP.sub(r"\\\g<0>", _line(text)))


@cache
def _templates(folder: Path) -> Environment:
    """Return the Jinja environment for the templates in a folder."""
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
    """Render NAME.jinja from the folder of `beside`, which is the caller's `__file__`.

    In an HTML template every value is escaped.
    """
    return _templates(Path(beside).parent).get_template(f"{name}.jinja").render(values)


def render_prompt(beside: str, name: str, /, **values: Any) -> str:
    """Render prompts/NAME.jinja from the folder of `beside`, without surrounding white space."""
    return render_template(beside, f"prompts/{name}", **values).strip()
