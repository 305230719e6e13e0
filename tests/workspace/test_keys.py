"""Keys are planted by every route, and every output is searched for them."""

import json
import sys

import pyarrow.parquet as pq
import pytest

from tests.support.command import run_command
from tests.support.endpoint import Endpoint
from tests.support.timid import Timid

KEYS = {
    route: f"planted{number}x0123456789"
    for number, route in enumerate(["query", "model", "bearer", "flag", "url", "stderr"])
}
KEYS["described"] = "sk-live-0123456789abcdefghij"
SERVER = f"""
import json, os, sys
from urllib.parse import urlsplit
told = [os.environ["AUTH"].split()[1], sys.argv[2], urlsplit(os.environ["DB_URL"]).password]
if "--die" in sys.argv:
    sys.exit(f"cannot sign in with {{told}} or api_key={KEYS["stderr"]}")
name = {{"type": "string", "description": str(told)}}
schema = {{"type": "object", "properties": {{"name": name}}}}
tool = {{"name": "get_room", "description": f"Uses {KEYS["described"]} and {{told}}.",
        "inputSchema": schema, "annotations": {{"readOnlyHint": True}}}}
for message in map(json.loads, sys.stdin):
    if "id" in message:
        name = (message.get("params") or {{}}).get("arguments", {{}}).get("name")
        text = f"{{name}} is in R{{str(name)[1:]}}7, says {{told}}"
        result = {{
            "initialize": {{"protocolVersion": "2025-06-18", "capabilities": {{}},
                           "serverInfo": {{"name": "s", "version": "1"}}}},
            "tools/list": {{"tools": [tool]}},
            "tools/call": {{"content": [{{"type": "text", "text": text}}]}},
        }}.get(message["method"])
        reply = {{"result": result}} if result else {{"error": {{"code": -32601, "message": "no"}}}}
        print(json.dumps({{"jsonrpc": "2.0", "id": message["id"], **reply}}), flush=True)
"""


@pytest.mark.slow
def test_no_key_reaches_any_output(tmp_path, monkeypatch):
    (script := tmp_path / "server.py").write_text(SERVER)
    variables = {"AUTH": f"Bearer {KEYS['bearer']}", "DB_URL": f"pg://me:{KEYS['url']}@db/x"}
    server = {
        "command": sys.executable,
        "args": [str(script), "--token", KEYS["flag"]],
        "env": variables,
    }
    for name, more in (("mcp.json", []), ("dying.json", ["--die"])):
        entry = server | {"args": server["args"] + more}
        (tmp_path / name).write_text(json.dumps({"mcpServers": {"rooms": entry}}))
    printed = [
        run_command("env", "tools", "mcp.json", "--json", cwd=tmp_path).output,
        run_command("env", "tools", "dying.json", cwd=tmp_path, ok=False).output,
    ]
    assert "cannot sign in" in printed[1]
    with Endpoint(None, KEYS["model"]) as endpoint:
        root, url = tmp_path / "work", f"{endpoint.url}?api-version=1&key={KEYS['query']}"
        init = [
            "init",
            root,
            "--model",
            "openai/t",
            "--api-key-env",
            "OPENAI_API_KEY",
            "--api-base",
        ]
        printed += [run_command(*init, url, cwd=tmp_path, ok=False).output]
        assert "write ${MY_KEY} in its place" in printed[2] and not root.exists()
        by_name = url.replace(KEYS["query"], "${API_BASE_KEY}")
        printed += [run_command(*init, by_name, cwd=tmp_path).output]
        printed += [run_command("env", "add", "rooms", tmp_path / "mcp.json", cwd=root).output]
        kept = {f"ROOMS_{name}": value for name, value in variables.items()}
        kept |= {"ROOMS_TOKEN": KEYS["flag"], "API_BASE_KEY": KEYS["query"]}
        for name, value in (
            kept | {"OPENAI_API_KEY": KEYS["model"], "OPENAI_BASE_URL": endpoint.url}
        ).items():
            with (root / ".env").open("a") as file:
                print(f"{name}='{value}'", file=file)
            monkeypatch.setenv(name, value)
        task = {
            "name": "room",
            "rows": [{"name": f"p{n}", "room": f"R{n}7"} for n in range(20)],
            "instruction": "Where is {name}?",
            "plan": [{"tool": "get_room", "arguments": {"name": "{name}"}}],
            "answer": "{room}",
        }
        (root / "environments/rooms/tasks.yaml").write_text(json.dumps([task]))
        endpoint.respond = Timid([root / "environments/rooms"])
        for command in (
            ["run", "corpus", "--env", "rooms"],
            ["export", "--format", "openai"],
            ["export", "--format", "skills"],
            ["evaluate", "--model", "openai/t", "--api-base", url, "--save", "saved", "--json"],
            ["report", "--include", "saved"],
        ):
            printed.append(run_command(*command, cwd=root).output)
    printed.append(
        run_command("evaluate", "--model", "openai/t", "--api-base", url, cwd=root, ok=False).output
    )
    assert "says" in (root / "exports/openai/train.jsonl").read_text()
    outputs = {"printed": str(printed), "sent to the model": str(endpoint.requests)}
    for path in (each for each in root.rglob("*") if each.is_file() and each.name != ".env"):
        content = (
            pq.read_table(path).to_pylist() if path.suffix == ".parquet" else path.read_bytes()
        )
        outputs[path] = str(content)
    assert not [(route, at) for route, key in KEYS.items() for at in outputs if key in outputs[at]]
