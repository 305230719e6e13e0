"""env tools and env serve."""

import json
import re
import sysconfig
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters

from reflex_factory.envs.safe_tools import ListedTool, safe_schema, safe_tools
from reflex_factory.envs.tool_lists import read_tool_file
from reflex_factory.schemas.errors import FactoryError
from tests.support.cases import wait
from tests.support.command import run_command

SHARED = Path(__file__).parents[3] / "shared/data/mcp-servers.jsonl"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
SAFE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


@pytest.mark.parametrize(
    "document",
    [
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "a", "inputSchema": SCHEMA}]}},
        {"tools": [{"name": "a", "input_schema": SCHEMA}]},
        [{"type": "function", "function": {"name": "a", "parameters": SCHEMA}}],
        [{"name": "a", "parameters": SCHEMA}],
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_saved_lists_in_every_form(tmp_path, document, indent):
    (tmp_path / "saved.json").write_text(json.dumps(document, indent=indent))
    assert read_tool_file(tmp_path / "saved.json").groups == [
        [ListedTool("saved", "a", "", SCHEMA)]
    ]


def test_what_is_no_tool_is_named(tmp_path):
    (tmp_path / "many.jsonl").write_text('{"name": "s", "tools": [{"name": "a"}, {}]}\n{broken')
    first, second = read_tool_file(tmp_path / "many.jsonl").problems
    assert "many.jsonl:1: this is no tool" in first and "many.jsonl:2: not JSON" in second
    (tmp_path / "other.json").write_text('{"rows": 1}')
    with pytest.raises(FactoryError, match="Give a tools/list reply"):
        read_tool_file(tmp_path / "other.json")


def test_aliases_are_safe_and_distinct_and_good_names_stay():
    names = ["a.b", "a_b", "a_b", "x" * 70, "x" * 71, "天气", "2fa", "shared"]
    tools = [ListedTool("one", name, "", None) for name in names]
    aliases = [
        each.spec.name for each in safe_tools([*tools, ListedTool("two", "shared", "", None)])
    ]
    assert len(set(aliases)) == len(aliases) and all(map(SAFE_NAME.fullmatch, aliases))
    assert (aliases[1], aliases[-2:]) == ("a_b", ["one_shared", "two_shared"])


def test_references_are_inlined_and_a_loop_is_cut_with_a_note():
    node = {
        "type": "object",
        "properties": {"next": {"$ref": "#/$defs/Node"}, "$ref": {"type": "array"}},
    }
    schema, notes = safe_schema(
        {
            "properties": {"head": {"$ref": "#/$defs/Node", "description": "First."}},
            "$defs": {"Node": node},
        }
    )
    inlined = {"next": {}, "$ref": {"type": "array", "items": {}}}
    head = {"type": "object", "properties": inlined, "description": "First."}
    assert schema == {"type": "object", "properties": {"head": head}}
    assert notes == ["#/$defs/Node refers to itself; any value is accepted there"]


def test_a_schema_that_doubles_at_every_level_is_cut_short():
    def level(number):
        return {"properties": dict.fromkeys("ab", {"$ref": f"#/$defs/{number + 1}"})}  # noqa: RUF024

    schema, notes = safe_schema(level(0) | {"$defs": {str(n): level(n) for n in range(1, 60)}})
    assert len(json.dumps(schema)) < 500_000 and "too large" in notes[0]


@pytest.mark.skipif(not SHARED.is_file(), reason="needs the shared list of MCP servers")
def test_557_real_servers_lose_no_tool(tmp_path):
    done = run_command("env", "tools", SHARED, "--json", cwd=tmp_path)
    tools = json.loads(done.stdout)
    assert (len(tools), done.stderr) == (4440, "")
    assert all(SAFE_NAME.fullmatch(tool["alias"]) for tool in tools)
    assert '"$ref": "' not in done.stdout
    for tool in tools[::10]:
        Draft202012Validator.check_schema(tool["input_schema"])


def test_a_served_environment_keeps_its_state_and_its_faults(tmp_path):
    command = str(Path(sysconfig.get_path("scripts")) / "reflex-factory")
    arguments = ["env", "serve", "helpdesk", "--strike", "create_ticket:committed"]

    async def scenario():
        async with Client(
            StdioServerParameters(command=command, args=arguments, cwd=tmp_path)
        ) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            lost = await client.call_tool("create_ticket", {"customer": "Zed", "subject": "Lamp"})
            read = await client.call_tool("list_tickets", {"customer": "Zed"})
            return tools, lost, read, await client.call_tool("get_ticket", {"ticket_id": 7})

    tools, lost, read, invalid = wait(scenario())
    assert tools["get_ticket"].annotations.read_only_hint and len(tools) == 6
    assert lost.is_error and not read.is_error and "Lamp" in read.content[0].text
    assert invalid.is_error and "Invalid arguments" in invalid.content[0].text
