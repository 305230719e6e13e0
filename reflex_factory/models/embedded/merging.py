"""Saves a checkpoint as a whole model that a server can load."""

import re
import shutil
from pathlib import Path
from typing import Any, Literal

from transformers.utils.hub import cached_file

from reflex_factory.models.chat_format import DEMONSTRATION, ChatFormat
from reflex_factory.models.embedded.weights import inference_dtype, load_weights
from reflex_factory.schemas.messages import ToolSpec

CallFormat = Literal["tagged_json", "other", "prompted"]
TAGGED_JSON = re.compile(r'<tool_call>\s*\{\s*"name"')


def _response_template(opening: str, ending: str) -> dict[str, Any]:
    """Return the template by which `transformers serve` finds calls in a reply.

    Without it, calls come back as plain text.
    """
    calls = {
        "open_pattern": r"\s*<tool_call>",
        "close": "</tool_call>",
        "content": "json",
        "repeats": True,
        "transform": {"type": "function", "function": "{content}"},
    }
    thinking = {"open": "<think>", "close": "</think>", "content": "text"}
    text = {"close_pattern": rf"\s*{re.escape(ending)}", "content": "text"}
    return {
        "defaults": {"role": "assistant"},
        "start_anchor": opening,
        "fields": {"reasoning_content": thinking, "tool_calls": calls, "content": text},
    }


def _declare_call_format(chat: ChatFormat) -> CallFormat:
    """Return how the model writes calls. For tagged JSON, also set a response template."""
    if not chat.native_tools:
        return "prompted"
    if not chat.native_calls:
        return "other"
    question, call = DEMONSTRATION[:2]
    tools = [ToolSpec(name="get_time", description="", parameters={"properties": {}})]
    asked = chat.render([question], tools, prompt=False)
    opened = chat.render([question], tools, prompt=True)
    if not TAGGED_JSON.search(chat.render([question, call], tools, prompt=False), len(asked)):
        return "other"
    tokenizer = chat.tokenizer
    opening = opened[len(asked) :].partition("<think>")[0]
    if opening and not getattr(tokenizer, "response_template", None):
        tokenizer.response_template = _response_template(opening, tokenizer.eos_token)
    return "tagged_json"


def save_merged(source: str, extra_body: dict[str, Any], folder: Path) -> CallFormat:
    """Save a checkpoint with its adapter merged in, and return how the model writes calls.

    It is saved in the precision that it was scored in, as a coarser one can round an adapter away.
    """
    model, tokenizer = load_weights(source, inference_dtype())
    call_format = _declare_call_format(ChatFormat(tokenizer, extra_body))
    # Training turns the cache off, and a server would keep it so.
    model.config.use_cache = model.generation_config.use_cache = True
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    # safetensors writes for its owner only, and a server often runs as someone else.
    for weights in folder.glob("*.safetensors"):
        shutil.copymode(folder / "config.json", weights)
    return call_format


def restore_config(base: str, folder: Path) -> None:
    """Replace a saved model's config.json with that of its base model.

    Saving renames some values, and from those llama.cpp makes a file that it cannot load.
    """
    shutil.copyfile(str(cached_file(base, "config.json")), folder / "config.json")
