"""The proxy, between the MCP SDK's client and a server made with the SDK."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import psutil
import pytest
from mcp import Client, StdioServerParameters

from tests.support import shop
from tests.support.cases import wait
from tests.support.command import run_command

PROXY = [sys.executable, "-m", "reflex_factory", "proxy"]
SHOP = [sys.executable, shop.__file__]
ODD_SERVER = r"""
import sys
for line in sys.stdin.buffer:
    sys.stdout.buffer.write(b'not json \xff\r\n{ "echo" : 1.50 }\n' + line)
sys.exit(3)
"""


@asynccontextmanager
async def connected(*flags):
    command, *arguments = [*PROXY, *map(str, flags), "--", *SHOP]
    async with Client(
        StdioServerParameters(command=command, args=arguments, env=dict(os.environ)), cache=None
    ) as client:
        yield client


def called(flags, *calls):
    """Each call's result, and then the list of tools."""

    async def scenario():
        async with connected(*flags) as client:
            results = [await client.call_tool(tool, arguments) for tool, arguments in calls]
            return [*results, {each.name: each for each in (await client.list_tools()).tools}]

    return wait(scenario())


def test_with_nothing_switched_on_every_byte_and_the_exit_status_pass(tmp_path):
    sent = (
        b'{"jsonrpc":"2.0", "id":1,"method":"tools/call","params":{"name":"\\u00e9"}}\n\n[1]\n'
        + b"x" * 300_000
        + b"\nend"
    )
    server = [sys.executable, "-c", ODD_SERVER]
    direct, proxied = (
        subprocess.run(command, input=sent, capture_output=True, check=False)
        for command in (server, [*PROXY, "--transcript", tmp_path / "t.jsonl", "--", *server])
    )
    assert (proxied.stdout, proxied.stderr, proxied.returncode) == (direct.stdout, b"", 3)


def test_a_committed_write_runs_and_the_transcript_is_a_scrubbed_log(tmp_path):
    log = tmp_path / "calls.jsonl"
    buy = ("buy", {"item": "nut", "email": "ada@example.org"})
    lost, stock, _ = called(
        ["--strike", "buy:committed", "--transcript", log], buy, ("stock", {"item": "nut"})
    )
    assert lost.is_error and stock.structured_content["units"] == 99
    assert "example.org" not in log.read_text() and '"kind": "committed"' in log.read_text()
    found = json.loads(run_command("logs", log, "--json", cwd=tmp_path).stdout)
    assert [found[key] for key in ("formats", "tool_returns", "errors", "broken")] == [
        {"mcp": 1},
        2,
        1,
        0,
    ]


def test_a_corruption_fits_the_output_schema_and_learned_rules_flag_it(tmp_path):
    log, read = tmp_path / "clean.jsonl", ("stock", {"item": "nut"})
    *_, tools = called(
        ["--transcript", log], *[("stock", {"item": item}) for item in ("a", "b", "c", "d")]
    )
    assert tools["stock"].output_schema
    run_command("guard", log, cwd=tmp_path)
    false, true, _ = called(
        ["--strike", "stock:corrupted", "--guard", tmp_path / "guard.yaml"], read, read
    )
    assert json.loads(false.content[0].text) == false.structured_content != true.structured_content
    assert (
        "Guard: do not trust this result: units is" in false.content[1].text
        and len(true.content) == 1
    )


def test_a_renamed_parameter_shows_in_the_list_and_only_the_new_name_works():
    old = ("stock", {"item": "nut"})
    first, second, tools = called(["--strike", "stock:renamed"], old, old)
    [new] = tools["stock"].input_schema["required"]
    assert first.is_error and second.is_error and new != "item" and new in first.content[0].text
    assert not called(["--strike", "stock:renamed"], old, ("stock", {new: "nut"}))[1].is_error


def test_a_stale_read_is_the_servers_own_earlier_reply():
    read, buy = ("stock", {"item": "nut"}), ("buy", {"item": "nut", "email": ""})
    results = called(["--faults", 1, "--kinds", "stale"], read, buy, read, read)
    assert [results[n].structured_content["units"] for n in (0, 2, 3)] == [100, 100, 99]


def test_the_server_does_not_outlive_a_killed_proxy():
    idle = [sys.executable, "-c", "import time; print(flush=True); time.sleep(60)"]
    with subprocess.Popen(
        [*PROXY, "--", *idle], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as proxy:
        proxy.stdout.readline()
        started = psutil.Process(proxy.pid).children(recursive=True)
        proxy.kill()
    psutil.wait_procs(started, 10)
    assert (
        started
        and [each for each in started if each.is_running() and each.status() != "zombie"] == []
    )


@pytest.mark.parametrize(
    "flags, cure",
    [
        (["--", "no-such-server"], "not on PATH"),
        (["--kinds", "odd", "--", "true"], "Choose from: transient"),
        (["--strike", "a:partial", "--", "true"], "would damage"),
        (["--strike", "a:slow:auth", "--", "true"], "one of :timeout"),
    ],
)
def test_mistakes_get_a_cure(tmp_path, flags, cure):
    assert cure in run_command("proxy", *flags, cwd=tmp_path, ok=False).stderr
