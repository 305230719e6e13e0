"""Reads the calls that a model writes in its own family's form, with transformers' parser."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from reflex_factory.store.user_files import read_yaml

Json = dict[str, Any]
NAMED = {"name": "{name}", "arguments": "{content}"}


@cache
def _forms() -> list[Json]:
    return read_yaml(Path(__file__).with_name("call_forms.yaml"), list[Json])


def _template(form: Json) -> Json:
    calls = {"repeats": True, "content": "json"} | form["tool_calls"]
    if calls["content"] != "python-call-list":
        calls["transform"] = NAMED
    fields = {"tool_calls": calls, "content": {"content": "text", "repeats": True}}
    fields |= {key: {"content": "text"} | form[key] for key in ("reasoning", "said") if key in form}
    return {"start_anchor": "\0", "fields": fields}


def _as_list(found: re.Match[str]) -> str:
    """Olmo puts each call on a line of its own."""
    return f"<function_calls>[{','.join(filter(str.strip, found[1].split(chr(10))))}]"


def in_own_form(text: str) -> Json | None:
    """Its `content`, `reasoning` and `tool_calls`. Raises ValueError for a call that is broken."""
    if (form := next((each for each in _forms() if re.search(each["mark"], text)), None)) is None:
        return None
    from transformers.utils.chat_parsing import parse_response

    text = re.sub(r"(?s)<function_calls>(.*?)(?=</function_calls>|\Z)", _as_list, text)
    parsed = parse_response(text, _template(form), prefix="")
    found = parsed.get("tool_calls", [])
    calls = [call for each in found for call in (each if isinstance(each, list) else [each])]
    said = parsed.get("said", "") if "said" in form else " ".join(parsed.get("content", []))
    return {
        "content": said.strip(),
        "reasoning": parsed.get("reasoning", ""),
        "tool_calls": calls,
        # Every value is written bare, so only the tool's schema can tell 7 from "7".
        "bare": form["tool_calls"].get("content") == "xml-inline",
    }
