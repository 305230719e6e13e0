"""Calls in the markup of a model family are read with no help from transformers."""

import subprocess
import sys

import pytest

from reflex_factory.models.wire import parse_reply
from reflex_factory.schemas.messages import ToolSpec

TOOLS = [ToolSpec(name="find", description="", parameters={"type": "object", "properties": {}})]


def calls_in(text):
    return parse_reply({"content": text}, TOOLS, cut_off=False).tool_calls


def python_style(written):
    return calls_in(f"<|tool_call_start|>[{written}]<|tool_call_end|>")


def test_python_style_calls_may_have_names_that_python_would_refuse():
    first, second = python_style(
        r"""get-route(from='O\'Hare "A"', via=["x) y=None"], at={'day': 1e3}), m.find(near=None)"""
    )
    assert (first.name, second.name) == ("get-route", "m.find")
    assert first.arguments == {"from": 'O\'Hare "A"', "via": ["x) y=None"], "at": {"day": 1000}}
    assert second.arguments == {"near": None}


@pytest.mark.parametrize(
    "written", ["find(7)", "find(a=b)", "find(a=1, a=2)", "find(a=find())", "find(a=NaN)", "7"]
)
def test_a_python_style_call_that_is_in_doubt_is_broken(written):
    assert [bool(call.broken_arguments) for call in python_style(written)] == [True]


def test_a_gemma_string_may_look_like_markup():
    (call,) = calls_in('<|tool_call>call:find{note:<|"|>{a:"b",c:1}\n<|"|>,n:{m:2}}<tool_call|>')
    assert call.arguments == {"note": '{a:"b",c:1}\n', "n": {"m": 2}}


def test_a_hosted_model_needs_neither_torch_nor_transformers():
    script = """
import sys
sys.modules.update(torch=None, transformers=None)
from reflex_factory.models import hub, tool_check, wire
from reflex_factory.schemas.messages import ToolSpec
tools = [ToolSpec(name="find", description="", parameters={})]
turn = wire.parse_reply({"content": '[TOOL_CALLS]find[ARGS]{"a": 1}'}, tools, cut_off=False)
assert turn.tool_calls[0].arguments == {"a": 1}
"""
    subprocess.run([sys.executable, "-c", script], check=True)
