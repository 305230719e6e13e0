"""Tools that are no plain MCP server, and client files as people have them."""

import json
import os
import socket
import sys
import threading
from types import SimpleNamespace

import psutil
import pytest
import uvicorn
from mcp.server.lowlevel import Server as BareServer
from mcp.types import ListToolsResult

from reflex_factory.envs.folders import load_definition
from reflex_factory.envs.mcp.frameworks import framework_tools
from reflex_factory.envs.tool_lists import read_tool_file
from reflex_factory.schemas.errors import FactoryError, ServerUnavailableError
from reflex_factory.schemas.messages import ToolCall
from reflex_factory.verdicts.effects import same_call
from tests.support import rental_servers, rentals, servers
from tests.support.cases import wait
from tests.support.command import run_command

KEY = "k-0123456789abcdef"
ECHO = """
import os
from mcp.server.mcpserver import MCPServer
server = MCPServer("echo", log_level="CRITICAL")
@server.tool(structured_output=False)
def where() -> str:
    return f"{os.path.basename(os.getcwd())} {os.environ['API_KEY']} {os.environ['REGION']}"
server.run()
"""
VS_CODE = """// Servers for this project
{
  "inputs": [{"id": "region", "type": "promptString", "default": "eu"},
    {"id": "gh-token", "password": true}],
  "servers": {
    /* ours */
    "echo": {
      "command": %s,
      "args": ["echo.py"],
      "cwd": "${workspaceFolder}/tools",
      "envFile": "${workspaceFolder}/.env",
      "env": {"REGION": "${input:region}"},
    },
    "half": {"type": "stdio"},
    "gone": {"command": "no-such-program", "env": {"TOKEN": "${input:gh-token}"}},
  },
}
"""


@pytest.fixture
def added(tmp_path):
    opened = []

    def add(*source):
        done = run_command("env", "add", "own", *source, cwd=tmp_path)
        opened.append(load_definition(tmp_path / "own"))
        return opened[-1], done

    yield add
    for each in opened:
        each.close()


def said(env, tool, **arguments):
    return wait(env.call(ToolCall(name=tool, arguments=arguments))).content


def names(*source, cwd):
    listed = json.loads(run_command("env", "tools", "--json", *source, cwd=cwd).stdout)
    return {each["name"]: each["read_only"] for each in listed}


def test_a_vs_code_file_works_and_its_bad_entries_are_named(tmp_path, added):
    for folder in ("project/.vscode", "project/tools"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "project/tools/echo.py").write_text(ECHO)
    (tmp_path / "project/.env").write_text(f"API_KEY={KEY}\n")
    path = tmp_path / "project/.vscode/mcp.json"
    path.write_text(VS_CODE % json.dumps(sys.executable))
    assert read_tool_file(path).servers["gone"].env == {"TOKEN": "${GH_TOKEN}"}
    definition, done = added(path, "--read-only", "where")
    assert "half: needs either a command" in done.stderr and "no-such-program" in done.stderr
    assert [*definition.mcp.servers] == ["echo"]
    assert said(definition.open(""), "where") == "tools ${API_KEY} eu"
    assert KEY not in (tmp_path / "own/env.yaml").read_text()


def test_an_sse_server_is_reached_by_its_address_or_its_type(tmp_path):
    with servers.serving(rental_servers.mcp_server().sse_app()) as address:
        entry = {"mcpServers": {"old": {"type": "sse", "url": f"{address}/sse"}}}
        (tmp_path / "mcp.json").write_text(json.dumps(entry))
        assert "rent" in names(f"{address}/sse", cwd=tmp_path)
        assert "rent" in names("mcp.json", cwd=tmp_path)


@pytest.mark.slow
def test_a_tool_list_that_never_ends_is_refused(tmp_path):
    async def page(context, asked):
        return ListToolsResult(tools=[], next_cursor=os.urandom(8).hex())

    app = BareServer("endless", on_list_tools=page).streamable_http_app(json_response=True)
    with servers.serving(app) as address:
        done = run_command("env", "tools", f"{address}/mcp", cwd=tmp_path, ok=False)
    assert "has not ended after 500 pages" in done.stderr


def test_an_api_offers_only_its_gets_until_it_can_be_reset(tmp_path, added):
    rentals.reset()
    with servers.serving(app := rental_servers.web_api()) as address:
        (tmp_path / "api.json").write_text(json.dumps(app.openapi()))
        assert (
            "names no server"
            in run_command("env", "tools", "api.json", cwd=tmp_path, ok=False).stderr
        )
        definition, _ = added("api.json", address)
        env = definition.open("")
        assert [tool.name for tool in definition.tools] == [
            "list_bikes",
            "get_bike",
            "find_rentals",
        ]
        assert json.loads(said(env, "get_bike", bike_id="BK-38"))["model"] == "Mule"
        assert "404" in said(env, "get_bike", bike_id="BK-1")
    with pytest.raises(ServerUnavailableError, match="own does not answer a call to list_bikes"):
        said(env, "list_bikes")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("swagger.json", '{"swagger": "2.0"}', "Convert it from Swagger 2"),
        ("openapi.yaml", "a: [", "no OpenAPI 3 document"),
        ("tools.py", "import nothing_such", "tools.py:1: ModuleNotFoundError"),
        ("tools.py", "def f(a):\n    'Does.'", "has no type for a"),
        ("tools.py", "X = 1", "has no tools"),
    ],
)
def test_a_bad_source_is_named_and_nothing_is_made(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    assert cause in run_command("env", "add", "own", name, cwd=tmp_path, ok=False).stderr
    assert [each.name for each in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--uncontained"], "Name the reads with --read-only"),
        (["--reset-function", "reset", "--explore"], "reset() failed"),
        (["--reset-function", "seed"], "has no function seed"),
    ],
)
def test_a_python_file_that_cannot_be_used_as_asked_is_refused(tmp_path, flags, cause):
    (tmp_path / "tools.py").write_text("def reset():\n    1 / 0\ndef f():\n    'Does.'")
    done = run_command("env", "add", "own", "tools.py", *flags, cwd=tmp_path, ok=False)
    assert cause in done.stderr and [path.name for path in tmp_path.iterdir()] == ["tools.py"]


def test_episodes_on_python_functions_do_not_see_each_other(tmp_path, added):
    (tmp_path / "tools.py").write_text(
        "import sqlite3\n"
        "db = sqlite3.connect(':memory:')\n"
        "db.execute('CREATE TABLE t (x)')\n"
        "async def add(x: str):\n"
        "    'Add.'\n"
        "    db.execute('INSERT INTO t VALUES (?)', (x,))\n"
        "    return [row for row, in db.execute('SELECT x FROM t')]\n"
    )
    definition, _ = added("tools.py", "--reset", "true")
    one, other = definition.open(""), definition.open("")
    seen = [said(env, "add", x=x) for env, x in ((one, "a"), (other, "b"), (one, "c"))]
    assert seen == ['["a"]', '["b"]', '["a", "c"]']


def test_the_tools_of_frameworks_are_known_by_what_they_offer():
    schema = {
        "type": "object",
        "properties": {"a": {}, "b": {"default": 1}},
        "required": ["a", "b"],
    }
    chain = SimpleNamespace(name="c", description="", tool_call_schema=schema, func=len, invoke=len)
    agent = SimpleNamespace(
        name="a", description="", params_json_schema=schema, on_invoke_tool=None
    )
    first, second = framework_tools([chain, agent, "other"])
    assert first.run({"a": 1}) == 1 and second.schema["required"] == ["a"]
    with pytest.raises(FactoryError, match="takes a RunContext"):
        framework_tools(SimpleNamespace(name="p", takes_ctx=True, function_schema=None))


@pytest.mark.slow
def test_spare_servers_start_from_a_clean_copy_and_end_with_their_environment(tmp_path, added):
    (notes := tmp_path / "notes").mkdir()
    (notes / "a").write_text("")
    definition, _ = added("--folder", notes, "--", sys.executable, servers.__file__, notes)
    others = set(psutil.Process().children(recursive=True))
    for text in "xyz":
        env = definition.open("")
        said(env, "append", name="a", text=text)
        assert said(env, "notes_read", name="a") == f"{text}\n"
    with pytest.raises(ServerUnavailableError, match=r"own does not answer a call to notes\.read"):
        said(env, "notes_read", name="crash")
    definition.close()
    assert set(psutil.Process().children(recursive=True)) <= others

    (notes / "a").write_text("new")
    run_command("env", "refresh", "./own", notes, cwd=tmp_path)
    fresh = load_definition(tmp_path / "own")
    assert said(fresh.open(""), "notes_read", name="a") == "new"
    fresh.close()


def test_spellings_of_one_path_are_one_call():
    def call(path):
        return ToolCall(name="write", arguments={"path": path})

    assert all(
        same_call(call("a/b.txt"), call(each)) for each in ("/workspace/a/b.txt", "./a//b.txt")
    )
    assert same_call(call("my notes"), call("/workspace/my notes/"))
    assert not any(same_call(call("a/b.txt"), call(each)) for each in ("/a/b.txt", "../a/b.txt"))


@pytest.mark.slow
def test_a_sign_in_opens_the_browser_once(tmp_path):
    from fastmcp import FastMCP
    from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
    from mcp.server.auth.settings import ClientRegistrationOptions

    (browser := tmp_path / "browser").write_text(
        f"#!{sys.executable}\nimport sys, urllib.request as web\n"
        f"open({str(tmp_path / 'visits')!r}, 'a').write('x')\n"
        "web.build_opener(web.ProxyHandler({})).open(sys.argv[1])\n"
    )
    browser.chmod(0o700)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        base = f"http://127.0.0.1:{listener.getsockname()[1]}"
        signing_up = ClientRegistrationOptions(enabled=True)
        auth = InMemoryOAuthProvider(base_url=base, client_registration_options=signing_up)
        (mcp := FastMCP("desk", auth=auth)).tool(lambda: "open", name="get_hours")
        server = uvicorn.Server(uvicorn.Config(mcp.http_app(), log_level="critical"))
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        places = {"cwd": tmp_path, "BROWSER": f"{browser} %s &", "XDG_CACHE_HOME": str(tmp_path)}
        assert "--oauth" in run_command("env", "tools", f"{base}/mcp", ok=False, **places).stderr
        for _ in range(2):
            listed = run_command("env", "tools", f"{base}/mcp", "--oauth", **places)
            assert "get_hours" in listed.stdout
        server.should_exit = True
        thread.join()
    assert (tmp_path / "visits").read_text() == "x"
