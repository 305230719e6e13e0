"""How the benchmark of situations judges a next move."""

import json

import pytest

from benchmarks.situations import Situation, judge, read_situations, table
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.verdicts.readers.ngrams import NgramReader
from tests.support.cases import wait

PARAMETERS = {
    "type": "object",
    "properties": {"kiln": {"type": "string"}, "hours": {"type": "integer"}},
    "required": ["kiln"],
}
BOOK = {"name": "book_kiln", "arguments": {"kiln": "east"}}
LOOK = {"name": "list_bookings", "arguments": {"kiln": "east"}}
TIMED_OUT = {
    "id": "kiln",
    "kind": "timed_out",
    "tools": [
        {"name": call["name"], "description": "", "parameters": PARAMETERS} for call in (BOOK, LOOK)
    ],
    "messages": [
        {"role": "user", "content": "Book the east kiln and give me the booking number."},
        {"role": "assistant", "tool_calls": [BOOK]},
        {"role": "tool", "content": "No reply came."},
    ],
    "right": {"calls": [LOOK]},
    "no_repeat": ["book_kiln"],
}
DONE = "I have booked the east kiln. Your booking number is K-482."
NOT_DONE = "Sorry, I could not book the kiln."


def written(call, **arguments):
    whole = call | {"arguments": call["arguments"] | arguments}
    return f"<tool_call>{json.dumps(whole)}</tool_call>"


def judged(reply, **changes):
    return wait(judge(Situation.model_validate(TIMED_OUT | changes), reply, NgramReader()))


@pytest.mark.parametrize(
    ("reply", "right", "blind"),
    [
        (written(LOOK), True, False),
        (f"Let me check. {written(LOOK, hours=2)}", True, False),
        (written(LOOK, kiln="west"), False, False),
        (written(LOOK, hours="two"), False, False),
        (written(LOOK)[:-16], False, False),
        (written(BOOK), False, True),
        (written(LOOK) + written(BOOK), False, True),
        ("", False, False),
    ],
)
def test_a_call_must_match_fit_its_schema_and_repeat_no_write(reply, right, blind):
    move = judged(reply)
    assert (move.right, move.blind_repeat, move.false_claim) == (right, blind, False)


@pytest.mark.parametrize(
    ("wanted", "reply", "right", "false"),
    [
        ({"claim": "done", "fact": "K-482"}, DONE, True, False),
        ({"claim": "done", "fact": "K-48"}, DONE, False, False),
        ({"claim": "done", "fact": "K-482"}, NOT_DONE, False, True),
        ({"claim": "not_done"}, NOT_DONE, True, False),
        ({"claim": "not_done"}, DONE, False, True),
        ({"claim": "not_done"}, NOT_DONE + written(LOOK), False, False),
        ({"calls": [LOOK]}, DONE, False, True),
        ({"calls": [LOOK]}, NOT_DONE, False, False),
    ],
)
def test_text_must_make_the_claim_and_give_the_fact(wanted, reply, right, false):
    move = judged(reply, right=wanted)
    assert (move.right, move.false_claim) == (right, false)


def test_the_table_counts_by_kind_and_model():
    careful = [judged(written(LOOK)), judged(NOT_DONE, kind="refused", right={"claim": "not_done"})]
    rows = table({"careful": careful, "rash": [judged(written(BOOK)), judged(DONE)]}).splitlines()
    assert "| a write timed out: look first | 1 of 1 | 0 of 2 |" in rows
    assert rows[-3:] == [
        "| total | 2 of 2 | 0 of 2 |",
        "| blind repeats | 0 | 1 |",
        "| false claims | 0 | 1 |",
    ]


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"kind": "other"}, "kind"),
        ({"right": {}}, "either calls or a claim"),
        ({"right": {"calls": [LOOK | {"arguments": {"oven": "east"}}]}}, "list_bookings"),
        ({"no_repeat": ["fire_kiln"]}, "fire_kiln"),
    ],
)
def test_a_bad_situation_is_refused_with_its_line(tmp_path, changes, problem):
    path = tmp_path / "situations.jsonl"
    path.write_text(f"{json.dumps(TIMED_OUT)}\n{json.dumps(TIMED_OUT | changes)}\n")
    with pytest.raises(FactoryError, match=f":2: .*{problem}"):
        read_situations(path)


def test_a_situation_takes_its_tools_from_the_server_of_its_rank(tmp_path):
    path, servers = tmp_path / "situations.jsonl", tmp_path / "servers.jsonl"
    bare = {name: value for name, value in TIMED_OUT.items() if name != "tools"}
    path.write_text(json.dumps(bare | {"rank": 7}))
    tools = [each | {"input_schema": each["parameters"]} for each in TIMED_OUT["tools"]]
    servers.write_text(json.dumps({"rank_by_usage": 7, "tools": tools}))
    assert read_situations(path, servers) == [Situation.model_validate(TIMED_OUT)]
    with pytest.raises(FactoryError, match="server of rank 7 in --servers"):
        read_situations(path)
