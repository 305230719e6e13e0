"""Python tools as people write them: their signatures, and the failures that frameworks handle."""

import sys
from types import SimpleNamespace
from typing import Annotated, Any

import pytest
from pydantic import Field, ValidationError
from typing_extensions import Doc

from reflex_factory.envs.functions import function_tool
from reflex_factory.envs.mcp.frameworks import awaited, framework_tools
from reflex_factory.schemas.errors import FactoryError, ToolError
from tests.support.cases import wait

NO_ARGUMENTS = {"type": "object", "properties": {}}


def test_every_way_to_describe_a_parameter_reaches_the_schema():
    def book(
        db,
        plain: Annotated[str, "A string."],
        field: Annotated[int, Field(description="A field.", le=23)],
        doc: Annotated[str, Doc("A Doc.")],
        both: Annotated[str, "In the type."],
        optional: Annotated[str, "Optional."] | None = None,
        default: int = Field(2, description="A default.", ge=1),
    ):
        """Book a room.

        Args:
            both: In the docstring.
        """

    schema = function_tool(book, "tools.py").spec.parameters
    assert {name: part["description"] for name, part in schema["properties"].items()} == {
        "plain": "A string.",
        "field": "A field.",
        "doc": "A Doc.",
        "both": "In the type. In the docstring.",
        "optional": "Optional.",
        "default": "A default.",
    }
    assert schema["required"] == ["plain", "field", "doc", "both"]
    assert schema["properties"]["field"]["maximum"] == 23
    assert schema["properties"]["default"]["minimum"] == 1


def test_a_call_gets_the_defaults_of_fields_and_is_held_to_their_limits():
    def search(
        db,
        pages: Annotated[int, Field(default=1)],
        schema: str = Field(description="Required."),
        from_: str = Field("here", alias="from"),
        limit: int = Field(5, gt=0),
        tags: list[str] = Field(default_factory=list),  # noqa: B008
        **unused: Any,
    ):
        """Search."""
        return pages, schema, from_, limit, tags

    tool = function_tool(search, "tools.py")
    assert [*tool.spec.parameters["properties"]] == ["pages", "schema", "from", "limit", "tags"]
    assert tool.spec.parameters["required"] == ["schema"]
    assert tool(None, {"schema": "s"}) == (1, "s", "here", 5, [])
    assert tool(None, {"schema": "s", "from": "there"})[2] == "there"
    with pytest.raises(ValidationError, match="greater than 0"):
        tool(None, {"schema": "s", "limit": 0})


def test_parameters_that_a_model_cannot_name_are_refused():
    def by_position(code: str, /):
        """Find."""

    def hidden(*args, **kwargs):
        """Find."""

    with pytest.raises(FactoryError, match="takes code by position only"):
        function_tool(by_position, "tools.py", takes_db=False)
    with pytest.raises(FactoryError, match=r"takes only \*args"):
        function_tool(hidden, "tools.py", takes_db=False)


def result_of(**attributes):
    [tool] = framework_tools(SimpleNamespace(name="seat", description="", **attributes))
    return wait(awaited(tool.run({})))


def message(content, status):
    return SimpleNamespace(type="tool", tool_call_id="call", content=content, status=status)


@pytest.mark.parametrize("handler", ["handle_tool_error", "handle_validation_error"])
@pytest.mark.parametrize("content", ["Sold out.", [{"type": "text", "text": "Sold out."}]])
def test_a_failure_that_langchain_handles_is_an_error(handler, content):
    def replying(status):
        def invoke(given):
            return message(content, status) if given.get("type") == "tool_call" else content

        return {"tool_call_schema": NO_ARGUMENTS, "func": invoke, "invoke": invoke, handler: True}

    assert result_of(**replying("success")) == content
    with pytest.raises(ToolError, match=r"^Sold out\.$"):
        result_of(**replying("error"))


def test_a_failure_that_an_async_langchain_tool_returns_itself_is_an_error():
    async def ainvoke(given):
        return message("Sold out.", "error")

    with pytest.raises(ToolError, match="Sold out"):
        result_of(tool_call_schema=NO_ARGUMENTS, ainvoke=ainvoke)


def test_a_failure_that_the_agents_sdk_words_is_an_error(monkeypatch):
    class FunctionTool:
        name, description, params_json_schema = "seat", "", NO_ARGUMENTS

        def __init__(self):
            self._failure_error_function = lambda context, error: f"Sorry: {error}"

        async def on_invoke_tool(self, context, arguments):
            worded = self._failure_error_function(context, ValueError("sold out"))
            return worded if isinstance(worded, str) else await worded

    monkeypatch.setitem(sys.modules, "agents.tool_context", SimpleNamespace(ToolContext=dict))
    [tool] = framework_tools(own := FunctionTool())
    with pytest.raises(ToolError, match="Sorry: sold out"):
        wait(tool.run({}))
    assert wait(own.on_invoke_tool(None, "{}")) == "Sorry: sold out"


def test_a_pydantic_ai_tool_gives_its_return_value_without_its_metadata():
    returned = SimpleNamespace(kind="tool-return", return_value="3C", metadata={"cost": 4})
    schema = SimpleNamespace(
        json_schema=NO_ARGUMENTS,
        validator=SimpleNamespace(validate_python=dict),
        call=lambda arguments, context: returned,
    )
    assert result_of(function_schema=schema, takes_ctx=False) == "3C"
