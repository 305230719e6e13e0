"""Each tracing tool's exports give the same runs, calls and errors."""

import gzip
import json

import pandas as pd
import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from reflex_factory.cli.comparison import logged_faults
from reflex_factory.onboarding.logs import requests
from reflex_factory.onboarding.logs.survey import Survey
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.settings import Settings
from tests.support.command import run_command
from tests.support.logs import as_openai, write_lines

ASKED = "a table for ingrid halvorsen"
ERROR = "the host for eastby is busy, halvorsen"
WORDING = "the host for {value} is busy, [hidden]"
ARGUMENTS = {"town": "eastby"}
# A failure and then its retry. Without its fraction, the first time sorts last as text.
STEPS = [("2031-03-01T10:00:01Z", ERROR, True), ("2031-03-01T10:00:01.500Z", "Booked.", False)]
USER = {"role": "user", "content": ASKED}


def check(*paths):
    survey = Survey().read(paths)
    summary = survey.summary()
    assert [summary[key] for key in ("trajectories", "tool_returns", "errors")] == [1, 2, 1]
    assert survey.problems == []
    [span] = survey.spans
    assert (span.tool, span.wording) == ("reserve", WORDING)
    assert [(move.tool, move.failed) for move in span.moves] == [("reserve", False)]


def phoenix_spans(nested=False):
    def span(number, kind, start, attributes, error=None):
        if nested:
            pairs = [(*name.split("."), value) for name, value in attributes.items()]
            attributes = {outer: {inner: value} for outer, inner, value in pairs}
        return {
            "name": "step",
            "context": {"trace_id": "t", "span_id": f"s{number}"},
            "span_kind": kind,
            "parent_id": "s9" if kind == "TOOL" else None,
            "start_time": start,
            "status_code": "ERROR" if error else "OK",
            "status_message": error or "",
            "attributes": attributes,
            "events": [],
        }

    call = {"tool.name": "reserve", "input.value": json.dumps(ARGUMENTS)}
    tools = [
        span(n, "TOOL", start, call | ({} if failed else {"output.value": text}), failed and text)
        for n, (start, text, failed) in enumerate(STEPS)
    ]
    return [*tools[::-1], span(9, "AGENT", "2031-03-01T10:00:00Z", {"input.value": ASKED})]


def observations(as_text=False):
    def observation(number, kind, start, given, result, error=None):
        return {
            "id": f"o{number}",
            "traceId": "t",
            "parentObservationId": None,
            "type": kind,
            "name": "reserve" if kind == "TOOL" else "model",
            "startTime": start,
            "level": "ERROR" if error else "DEFAULT",
            "statusMessage": error or None,
            "input": json.dumps(given) if as_text else given,
            "output": json.dumps(result) if as_text else result,
        }

    tools = [
        observation(n, "TOOL", start, ARGUMENTS, None if failed else text, failed and text)
        for n, (start, text, failed) in enumerate(STEPS)
    ]
    return [*tools[::-1], observation(9, "GENERATION", "2031-03-01T10:00:00Z", [USER], "Done.")]


def snake_case(record):
    names = {"traceId": "trace_id", "startTime": "start_time", "statusMessage": "status_message"}
    return {names.get(name, name): value for name, value in record.items()}


def otlp_of_phoenix():
    spans = [
        {
            "trace_id": "t",
            "span_id": span["context"]["span_id"],
            "name": "step",
            "start_time_unix_nano": 1930000000000000009 - number,
            "status": {"code": 2, "message": ERROR} if span["status_message"] else {"code": 1},
            "attributes": [
                {"key": key, "value": {"string_value": value, "int_value": None}}
                for key, value in (
                    span["attributes"] | {"openinference.span.kind": span["span_kind"]}
                ).items()
            ],
        }
        for number, span in enumerate(phoenix_spans())
    ]
    return {"resource_spans": [{"scope_spans": [{"spans": spans}]}]}


def jaeger():
    def tags(span):
        fields = span["attributes"] | {"openinference.span.kind": span["span_kind"]}
        if span["status_message"]:
            fields |= {"error": True, "otel.status_description": ERROR}
        return [{"key": key, "value": value} for key, value in fields.items()]

    spans = [
        {"traceID": "t", "spanID": str(number), "startTime": 9 - number, "tags": tags(span)}
        for number, span in enumerate(phoenix_spans())
    ]
    return {"data": [{"traceID": "t", "spans": spans}]}


TRACE = {"id": "t", "timestamp": "2031-03-01T10:00:00Z", "input": {"messages": [USER]}}
BARE = [step | {"input": None, "output": None} for step in observations()]
DOCUMENTS = {
    "Phoenix's list": phoenix_spans(),
    "Phoenix's nested attributes": phoenix_spans(nested=True),
    "Phoenix's API": {"data": phoenix_spans(), "next_cursor": None},
    "Phoenix's command line": [{"traceId": "t", "spans": phoenix_spans()}],
    "Phoenix's OTLP download": otlp_of_phoenix(),
    "Jaeger": jaeger(),
    "Langfuse's list": observations(),
    "Langfuse's content as JSON text": observations(as_text=True),
    "Langfuse's blob storage": [snake_case(step) for step in observations(as_text=True)],
    "Langfuse's API": {"data": observations(), "meta": {"page": 1}},
    "Langfuse's trace": TRACE | {"observations": observations()},
    "Langfuse's traces": {"data": [TRACE | {"observations": observations()}]},
    "Langfuse's download": {
        "trace": TRACE | {"observations": BARE},
        "observations": observations(),
    },
    "LangSmith's runs": [
        {
            "id": step["id"],
            "trace_id": "t",
            "run_type": "tool" if step["type"] == "TOOL" else "llm",
            "name": step["name"],
            "start_time": step["startTime"],
            "inputs": {"input": str(ARGUMENTS)}
            if step["type"] == "TOOL"
            else {"messages": [[USER]]},
            "outputs": step["output"] and {"output": step["output"]},
            "error": step["statusMessage"] and f"{ERROR}\n\nTraceback (most recent call last):\n x",
        }
        for step in observations()
    ],
}


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize("form", ["indented", "one line", "lines"])
def test_json_exports(tmp_path, name, form):
    document, path = DOCUMENTS[name], tmp_path / "export.json"
    if form == "lines" and isinstance(document, list):
        write_lines(path, document)
    else:
        path.write_text(json.dumps(document, indent=1 if form == "indented" else None))
    check(path)


@pytest.mark.parametrize(
    "form", ["csv", "parquet", "records", "columns", "index", "split", "table"]
)
def test_phoenixs_dataframe_as_pandas_saves_it(tmp_path, form):
    table = pd.json_normalize(phoenix_spans()).drop(columns="events")
    table.index = pd.Index(table["context.span_id"], name="span")
    path = tmp_path / f"spans.{form}"
    if form in ("csv", "parquet"):
        getattr(table, f"to_{form}")(path)
    else:
        table.to_json(path, orient=form)
    check(path)


def test_a_dataframes_python_cells_are_read(tmp_path):
    table = pd.json_normalize(phoenix_spans()).drop(columns="attributes.tool.name")
    table["attributes.gen_ai"] = [{"tool": {"name": "reserve"}}] * 2 + [None]
    table["events"] = [[], [{"name": "exception", "attributes": {"exception.message": ERROR}}], []]
    table.drop(columns="status_message").to_csv(tmp_path / "spans.csv")
    check(tmp_path / "spans.csv")


@pytest.mark.parametrize("separator", ",;\t")
def test_langfuses_csv_with_a_large_cell_however_it_was_saved(tmp_path, separator):
    table = pd.DataFrame(observations(as_text=True)).assign(comments="x\n" * 100_000)
    text = "Observations\n\n" + table.to_csv(index=False, sep=separator)
    (tmp_path / "export.csv.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    check(tmp_path / "export.csv.gz")


def test_langfuses_parquet_from_blob_storage(tmp_path):
    table = pd.DataFrame(map(snake_case, observations(as_text=True)))
    table["start_time"] = pd.to_datetime(table["start_time"], format="ISO8601")
    table.to_parquet(tmp_path / "observations.parquet")
    check(tmp_path / "observations.parquet")


def test_a_folders_csv_export_is_read(tmp_path):
    pd.DataFrame(observations(as_text=True)).to_csv(tmp_path / "export.csv")
    assert json.loads(run_command("logs", ".", "--json", cwd=tmp_path).stdout)["errors"] == 1


def test_evaluation_names_the_logs_that_it_could_not_read(tmp_path, capsys):
    log = write_lines(tmp_path / "log.jsonl", [*as_openai([("pay", {}, "Error: 429")], 0), {}])
    assert logged_faults([log], Settings(), "dev").logged
    assert "log.jsonl:2: no conversation" in capsys.readouterr().err


def test_a_trace_may_be_spread_over_pages_that_overlap(tmp_path):
    steps = observations()
    pages = [{"data": [TRACE | {"observations": ["o0"]}]}, {"data": steps[:2]}, {"data": steps[1:]}]
    check(*(write_lines(tmp_path / f"{n}.json", [page]) for n, page in enumerate(pages)))


def strands_events(text, latest):
    if not latest:
        return [
            ("gen_ai.tool.message", {"role": "tool", "content": json.dumps(ARGUMENTS)}),
            ("gen_ai.choice", {"message": json.dumps([{"text": text}])}),
        ]
    parts = {
        "input": {"type": "tool_call", "name": "reserve", "arguments": ARGUMENTS},
        "output": {"type": "tool_call_response", "response": [{"text": text}]},
    }
    return [
        (
            "gen_ai.client.inference.operation.details",
            {f"gen_ai.{side}.messages": json.dumps([{"role": "tool", "parts": [part]}])},
        )
        for side, part in parts.items()
    ]


@pytest.mark.parametrize("latest", [False, True])
@pytest.mark.parametrize("printed", ["", "Thinking...\n"])
def test_span_events_from_the_console_exporter(tmp_path, monkeypatch, latest, printed):
    monkeypatch.delenv("OTEL_SDK_DISABLED", raising=False)
    with (path := tmp_path / "console.log").open("w") as out:
        provider = TracerProvider(shutdown_on_exit=False)
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out)))
        tracer = provider.get_tracer("test")
        with tracer.start_as_current_span("agent") as agent:
            agent.add_event("gen_ai.user.message", {"content": json.dumps([{"text": ASKED}])})
            for _, text, failed in STEPS:
                out.write(printed)
                with tracer.start_as_current_span("execute_tool reserve") as span:
                    span.set_attribute("gen_ai.operation.name", "execute_tool")
                    span.set_attribute("gen_ai.tool.status", "error" if failed else "success")
                    for event in strands_events(text, latest):
                        span.add_event(*event)
    survey = Survey().read([path])
    assert (survey.summary()["tool_returns"], len(survey.problems)) == (2, 2 if printed else 0)
    assert [span.wording for span in survey.spans] == [WORDING]


def conversation(call_id="call_Zq81LmPw04Xe"):
    call = {"id": call_id, "function": {"name": "reserve", "arguments": json.dumps(ARGUMENTS)}}
    result = {"role": "tool", "tool_call_id": call_id, "content": f"Error: {ERROR}"}
    return [USER, {"role": "assistant", "tool_calls": [call]}, result]


def spread(prefix, wrap=""):
    """Return `conversation()` as numbered attributes."""
    call = f"1.{wrap}tool_calls.0." + ("tool_call.function." if wrap else "")
    fields = {
        f"0.{wrap}role": "user",
        f"0.{wrap}content": ASKED,
        f"1.{wrap}role": "assistant",
        f"{call}name": "reserve",
        f"{call}arguments": json.dumps(ARGUMENTS),
        f"2.{wrap}role": "tool",
        f"2.{wrap}content": f"Error: {ERROR}",
    }
    return {f"{prefix}.{name}": value for name, value in fields.items()}


VERCEL = {"toolCallId": "c", "toolName": "reserve"}
FAILED = {"type": "error-text", "value": f"Error: {ERROR}"}
REQUESTS = {
    "OpenInference": spread("llm.input_messages", "message."),
    "OpenLLMetry": spread("gen_ai.prompt"),
    "OpenAI": {"input.value": json.dumps({"messages": conversation()})},
    "Vercel": {
        "ai.prompt.messages": [
            USER,
            {"role": "assistant", "content": [VERCEL | {"type": "tool-call", "input": ARGUMENTS}]},
            {"role": "tool", "content": [VERCEL | {"type": "tool-result", "output": FAILED}]},
        ]
    },
    "LangChain": {
        "input.value": [
            {"type": "human", "content": ASKED},
            {"type": "ai", "content": "", "tool_calls": [{"name": "reserve", "args": ARGUMENTS}]},
            {"type": "tool", "content": f"Error: {ERROR}"},
            {"role": "tool", "content": {"type": "function", "function": {"name": "reserve"}}},
        ]
    },
    "Gemini": {
        "input.value": [
            {"role": "user", "parts": [{"text": ASKED}]},
            {"role": "model", "parts": [{"functionCall": {"name": "reserve", "args": ARGUMENTS}}]},
            {"role": "user", "parts": [{"functionResponse": {"response": f"Error: {ERROR}"}}]},
        ]
    },
}


@pytest.mark.parametrize("name", REQUESTS)
def test_with_no_tool_span_the_requests_give_the_results(tmp_path, name):
    spans = [{"traceId": "t", "spanId": span, "attributes": REQUESTS[name]} for span in "ab"]
    survey = Survey().read([write_lines(tmp_path / "spans.jsonl", spans)])
    assert survey.summary()["tool_returns"] == 1
    assert [(span.tool, span.wording) for span in survey.spans] == [
        ("reserve", f"Error: {WORDING}")
    ]


def test_a_later_turns_trace_does_not_count_its_history_again(tmp_path):
    generation = observations()[-1] | {"input": conversation()}
    traces = [generation | {"traceId": trace} for trace in "ab"]
    summary = Survey().read([write_lines(tmp_path / "turns.jsonl", traces)]).summary()
    assert (summary["trajectories"], summary["errors"]) == (2, 1)


def test_a_plain_langfuse_span_is_a_call_if_a_model_asked_for_it(tmp_path):
    *tools, generation = observations()
    steps = [tool | {"type": "SPAN"} for tool in tools]
    check(write_lines(tmp_path / "a.jsonl", [*steps, generation | {"output": conversation()[1]}]))
    survey = Survey().read([write_lines(tmp_path / "b.jsonl", [*steps, generation])])
    assert survey.summary()["errors"] == 0
    assert "nothing marks it as a tool's" in survey.problems[0].cause


@pytest.mark.parametrize(
    "output",
    [
        {"content": [{"type": "text", "text": ERROR}], "isError": True},
        {"type": "tool", "content": ERROR, "tool_call_id": "c", "status": "error"},
        {
            "type": "constructor",
            "id": ["messages", "ToolMessage"],
            "kwargs": {"content": ERROR, "tool_call_id": "c", "status": "error"},
        },
    ],
)
def test_a_flag_inside_a_result_counts_though_the_span_is_ok(tmp_path, output):
    worked, failed, generation = observations()
    failed |= {"level": "DEFAULT", "statusMessage": None, "output": json.dumps(output)}
    check(write_lines(tmp_path / "export.jsonl", [worked, failed, generation]))


def test_colour_codes_and_a_padded_role_hide_no_error(tmp_path):
    user, call, result = conversation()
    result["content"] = f"\x1b[31mError:\x1b[0m {ERROR}"
    log = [{"messages": [user, call | {"role": "assistant "}, result]}]
    [span] = Survey().read([write_lines(tmp_path / "log.jsonl", log)]).spans
    assert (span.tool, span.wording) == ("reserve", f"Error: {WORDING}")


def test_each_file_that_is_not_wholly_understood_is_named(tmp_path):
    files = {
        "a-noise.jsonl": [{"level": "debug"}] * 1500,
        "good.jsonl": phoenix_spans(),
        "web.jsonl": [{"traceId": "w", "spanId": "1", "attributes": {"http.method": "GET"}}],
        "traces.jsonl": [TRACE | {"id": "alone", "observations": ["o1"]}],
        "no-content.jsonl": [BARE[0] | {"traceId": "n"}],
        "no-calls.jsonl": [{"messages": [USER]}],
        "dialect.jsonl": [{"messages": [*conversation(), {"role": "gadget", "content": "x"}]}],
        "orphan.jsonl": [{"messages": conversation()[2:]}],
        "unanswered.jsonl": [observations()[-1] | {"traceId": "u", "output": conversation()[1]}],
    }
    for name, records in files.items():
        write_lines(tmp_path / name, records)
    said = run_command("logs", ".", cwd=tmp_path).stderr
    assert [name for name in files if name not in said] == ["good.jsonl"]
    assert "and 1495 more in a-noise.jsonl" in said
    with pytest.raises(FactoryError, match="no span is marked"):
        Survey().read([tmp_path / "web.jsonl"])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("most_open", [0, 100])
def test_a_log_of_every_request_counts_an_error_once(tmp_path, monkeypatch, order, most_open):
    monkeypatch.setattr(requests, "MOST_OPEN_RUNS", most_open)
    calls = [("pay", {}, "Error: 429"), ("pay", {}, "ok"), ("look", {}, "ok")]
    records = [
        {"model": "m", "messages": as_openai(calls[:length], 0, said=said)[0]["messages"]}
        for length in (1, 2, 3)
        for said in ("Pay Ann.", "Pay Bo.")
    ]
    survey = Survey().read([write_lines(tmp_path / "requests.jsonl", records[::order])])
    assert [survey.summary()[key] for key in ("trajectories", "tool_returns", "errors")] == [
        2,
        6,
        2,
    ]
    assert all(span.cure for span in survey.spans) or not most_open
