"""Logs as other people's tools write them, and as people keep them."""

import gzip
import json

import pytest

from reflex_factory.onboarding.logs.survey import Survey
from tests.support.command import run_command

ERROR = "Error: request timed out"
USER = {"role": "user", "content": "Go."}
CALL = {"type": "function_call", "call_id": "c", "name": "pay", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "c", "output": ERROR}
RUN = {"input": [USER, CALL, OUTPUT]}
USED = {
    "role": "assistant",
    "content": [{"toolUse": {"toolUseId": "t", "name": "pay", "input": {}}}],
}
GOT = {"toolResult": {"toolUseId": "t", "content": [{"text": "No luck"}], "status": "error"}}
CONVERSE = {"messages": [USED, {"role": "user", "content": [GOT]}]}
CONNECTOR = [
    {"type": "mcp_tool_use", "id": "t", "name": "pay", "input": {}},
    {"type": "mcp_tool_result", "tool_use_id": "t", "is_error": True, "content": "No luck"},
]
HOSTED = {"type": "mcp_call", "id": "m", "name": "pay", "arguments": "{}", "error": "No luck"}
SHELL = json.dumps({"output": "No luck", "metadata": {"exit_code": 2}})


def span(own, parent=None, **attributes):
    return {
        "traceId": "t",
        "spanId": own,
        "parentSpanId": parent,
        "name": "pay",
        "attributes": attributes,
    }


def session(number, role, block):
    return {"sessionId": "s", "uuid": f"u{number}", "message": {"role": role, "content": [block]}}


TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "pay"}
SESSION = [
    session(1, "assistant", {"type": "tool_use", "id": "t", "name": "pay", "input": {}}),
    session(2, "user", {"type": "tool_result", "tool_use_id": "t", "content": ERROR}),
]
SHAPES = {
    "a hosted call in a response": [{"object": "response", "output": [HOSTED]}],
    "request and response": [{"request": {"input": "Go."}, "response": {"output": [HOSTED]}}],
    "chained responses": [{"input": [USER], "output": [CALL]}, {"input": [OUTPUT]}],
    "a custom tool": [
        {
            "input": [
                CALL | {"type": "custom_tool_call"},
                OUTPUT | {"type": "custom_tool_call_output"},
            ]
        }
    ],
    "the MCP connector": [{"messages": [USER, {"role": "assistant", "content": CONNECTOR}]}],
    "Converse": [CONVERSE],
    "a Bedrock invocation log": [{"input": {"inputBodyJson": CONVERSE}}],
    "Codex": [
        {"type": "session_meta", "payload": {"id": "s"}},
        *(
            {"type": "response_item", "payload": each}
            for each in (CALL, OUTPUT | {"output": SHELL})
        ),
    ],
    "a session written twice": SESSION * 2,
    "nested spans": [
        span("3", "2", **TOOL, **{"gen_ai.tool.call.result": ERROR}),
        span("2", "1", http="POST"),
        span("1", **TOOL),
    ],
    "a span exported twice": [span("1", **TOOL, **{"gen_ai.tool.call.result": ERROR})] * 2,
    "LangSmith": [span("1", **TOOL, **{"gen_ai.completion": json.dumps({"output": ERROR})})],
    "OpenInference": [span("1", **{"openinference.span.kind": "TOOL", "output.value": ERROR})],
}


def lines(*records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)


def surveyed(folder, *records):
    (folder / "log.jsonl").write_text(lines(*records), encoding="utf-8")
    return Survey().read([folder / "log.jsonl"])


@pytest.mark.parametrize("shape", SHAPES)
def test_one_failed_call_counts_once(tmp_path, shape):
    survey = surveyed(tmp_path, *SHAPES[shape])
    assert [survey.summary()[key] for key in ("tool_returns", "errors", "broken")] == [1, 1, 0]
    assert survey.spans[0].tool == "pay"


def test_calls_that_share_a_request_id_are_matched_in_order(tmp_path):
    rpc = {"jsonrpc": "2.0", "id": 1}
    calls = [rpc | {"method": "tools/call", "params": {"name": name}} for name in ("rate", "fee")]
    replies = [rpc | {"result": {"content": [{"type": "text", "text": t}]}} for t in ("1", ERROR)]
    assert [each.tool for each in surveyed(tmp_path, *calls, *replies).spans] == ["fee"]


def test_verdicts_as_words_a_huge_reward_and_deep_nesting(tmp_path):
    verdicts = [RUN | {"success": each} for each in ("true", "False", " TRUE", "1")]
    deep = OUTPUT | {"output": '{"error": "x", "b": ' + "[" * 900 + "]" * 900 + "}"}
    survey = surveyed(tmp_path, *verdicts, RUN | {"reward": 10**400}, {"input": [CALL, deep]})
    assert (survey.summary()["with_reward"], survey.summary()["pass_hat_k"]["1"]) == (4, 0.75)
    assert survey.summary()["trajectories"] + survey.summary()["broken"] == 6


def test_a_folder_is_read_whole_and_what_is_no_log_is_named(tmp_path):
    for name in ("a.ndjson", "b.log", "c.jsonl.1", "d.jsonl.2030-01-07"):
        (tmp_path / name).write_text(lines(RUN))
    (tmp_path / "e.log.2.gz").write_bytes(gzip.compress(lines(RUN).encode()))
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "config.json").write_text('{"level": "debug"}')
    (tmp_path / "old.jsonl").write_bytes(lines(RUN | {"by": "Zoë"}).encode("cp1252"))
    done = run_command("logs", ".", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["errors"] == 5
    assert all(
        each in done.stderr for each in ("empty.jsonl", "config.json", "old.jsonl:1: not UTF-8")
    )


def test_a_log_with_no_call_says_so_and_an_ascii_locale_prints_any_error(tmp_path):
    surveyed(tmp_path, {"messages": [USER]})
    assert "No tool call" in run_command("logs", "log.jsonl", cwd=tmp_path).stderr
    surveyed(tmp_path, {"input": [CALL, OUTPUT | {"output": "Error: zu spät"}]})
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "zu sp" in run_command("logs", "log.jsonl", cwd=tmp_path, **ascii_only).stdout
