"""One run, a list of (tool, arguments, result), written in each log format."""

import json


def write_lines(path, records):
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def as_openai(calls, number, said="Help."):
    messages = [{"role": "user", "content": said}]
    for tool, arguments, result in calls:
        function = {"name": tool, "arguments": json.dumps(arguments)}
        messages += [
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "same", "function": function}],
            },
            {"role": "tool", "tool_call_id": "same", "content": result},
        ]
    return [{"messages": messages}]


def _responses(calls, number):
    items = [{"role": "user", "content": "Help."}]
    for n, (tool, arguments, result) in enumerate(calls):
        items += [
            {
                "type": "function_call",
                "call_id": f"c{n}",
                "name": tool,
                "arguments": json.dumps(arguments),
            },
            {"type": "function_call_output", "call_id": f"c{n}", "output": result},
        ]
    return [{"input": items}]


def _anthropic(calls, number):
    """One message on each line, with the calls made at once and answered in another order."""
    uses = [
        {"type": "tool_use", "id": f"t{n}", "name": tool, "input": arguments}
        for n, (tool, arguments, _) in enumerate(calls)
    ][::-1]
    results = [
        {
            "type": "tool_result",
            "tool_use_id": f"t{n}",
            "content": [{"type": "text", "text": result}],
        }
        for n, (_, _, result) in enumerate(calls)
    ]
    turns = [("user", "Help."), ("assistant", uses), ("user", results)]
    return [
        {"sessionId": f"s{number}", "message": {"role": role, "content": content}}
        for role, content in turns
    ]


def _sharegpt(calls, number):
    turns = [("human", "Help.")]
    for tool, arguments, result in calls:
        call = json.dumps({"name": tool, "arguments": arguments})
        tagged = [
            ("gpt", f"<tool_call>{call}</tool_call>"),
            ("tool", f"<tool_response>\n{result}\n</tool_response>"),
        ]
        turns += tagged if number else [("function_call", call), ("observation", result)]
    return [{"conversations": [{"from": who, "value": text} for who, text in turns]}]


def _tau(calls, number):
    return [
        {"task_id": 1, "reward": float(number), "traj": as_openai(calls, number)[0]["messages"]}
    ]


def _tau2(calls, number):
    own = {"id": "u", "name": "toggle", "arguments": {}, "requestor": "user"}
    messages = [
        {"role": "user", "tool_calls": [own]},
        {"role": "tool", "id": "u", "content": "Error: x", "requestor": "user"},
    ]
    for n, (tool, arguments, result) in enumerate(calls):
        messages += [
            {
                "role": "assistant",
                "tool_calls": [{"id": f"c{n}", "name": tool, "arguments": arguments}],
            },
            {
                "role": "tool",
                "id": f"c{n}",
                "content": result,
                "error": False,
                "requestor": "assistant",
            },
        ]
    run = {
        "task_id": "1",
        "reward_info": {"reward": number},
        "agent_cost": float("nan"),
        "messages": messages,
    }
    return [
        {"info": {"environment_info": {"domain_name": "shop"}}, "tasks": [], "simulations": [run]}
    ]


def _otlp(calls, number):
    spans = []
    for n, (tool, arguments, result) in enumerate(calls):
        failed = "note" not in result
        values = {
            "operation.name": "execute_tool",
            "tool.name": tool,
            "tool.call.arguments": json.dumps(arguments),
        }
        values |= {} if failed else {"tool.call.result": result}
        spans.append(
            {
                "traceId": f"t{number}",
                "spanId": str(n),
                "startTimeUnixNano": str(9 + n),
                "attributes": [
                    {"key": f"gen_ai.{key}", "value": {"stringValue": value}}
                    for key, value in values.items()
                ],
                "status": {"code": 2, "message": result} if failed else {},
            }
        )
    web = {"traceId": "other", "spanId": "9", "attributes": [], "status": {"code": 2}}
    return [{"resourceSpans": [{"scopeSpans": [{"spans": [*spans[::-1], web]}]}]}]


def _chat_spans(calls, number):
    spans, messages = [], []
    for n, (tool, arguments, result) in enumerate(calls):
        messages += [
            {
                "role": "assistant",
                "parts": [
                    {"type": "tool_call", "id": str(n), "name": tool, "arguments": arguments}
                ],
            },
            {
                "role": "tool",
                "parts": [{"type": "tool_call_response", "id": str(n), "response": result}],
            },
        ]
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.input.messages": json.dumps(messages),
        }
        spans.append({"context": {"trace_id": f"0x{number}"}, "attributes": attributes})
    return spans


def _mcp(calls, number):
    messages = [{"id": 0, "method": "initialize"}, {"id": 0, "result": {}}]
    for n, (tool, arguments, result) in enumerate(calls, start=1):
        messages += [
            {"id": n, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
            {
                "id": n,
                "result": {
                    "role": "assistant",
                    "content": {"type": "text", "text": "Error: sampled"},
                },
            },
            {"id": n, "result": {"content": [{"type": "text", "text": result}]}},
        ]
    return [{"jsonrpc": "2.0", **each} for each in messages]


FORMATS = {
    "openai": as_openai,
    "openai responses": _responses,
    "anthropic": _anthropic,
    "sharegpt": _sharegpt,
    "tau-bench": _tau,
    "tau2-bench": _tau2,
    "opentelemetry": _otlp,
    "opentelemetry chat spans": _chat_spans,
    "mcp": _mcp,
}
