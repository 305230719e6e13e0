"""Reading only what a request adds gives the same runs as reading each request whole."""

import json
from random import Random

import pytest

from reflex_factory.onboarding.logs import traces
from reflex_factory.onboarding.logs.reading import read_logs
from tests.support.logs import write_lines


def model_spans(trace, random):
    """Yield a span for each request of a conversation that sometimes drops or edits its history."""
    history = [{"role": "system", "content": "Book tables."}]
    for step in range(8):
        call_id = random.choice([None, "call_0", f"call_{random.getrandbits(64):016x}"])
        function = {"name": random.choice(["reserve", "cancel"]), "arguments": {"table": step}}
        reply = {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]}
        history.append({"role": "user", "content": f"Request {step} of {trace}"})
        yield {
            "traceId": trace,
            "spanId": f"{trace}-{step}",
            "startTimeUnixNano": str(random.choice([step, step, step, 8 - step]) + 1),
            "attributes": {
                "gen_ai.operation.name": "chat",
                "gen_ai.input.messages": json.dumps(history),
                "gen_ai.output.messages": json.dumps([reply | {"finish_reason": "tool_calls"}]),
            },
        }
        result = random.choice(["Booked.", "Error: the host is busy"])
        history += [reply, {"role": "tool", "tool_call_id": call_id, "content": result}]
        if random.random() < 0.2:
            del history[random.randrange(len(history))]


@pytest.mark.parametrize("seed", range(20))
def test_remembering_the_last_request_changes_no_run(tmp_path, monkeypatch, seed):
    random = Random(seed)
    interleaved = zip(*(model_spans(trace, random) for trace in "abc"), strict=True)
    log = write_lines(tmp_path / "spans.jsonl", [span for step in interleaved for span in step])
    runs = list(read_logs([log]))
    assert len(runs) >= 3 and any(getattr(run, "exchanges", None) for run in runs)
    monkeypatch.setattr(traces, "REMEMBERED_TRACES", 0)
    assert list(read_logs([log])) == runs
