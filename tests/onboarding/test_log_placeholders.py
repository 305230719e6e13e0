"""What a run supplied becomes a placeholder, and an error's own words stay."""

import json

import pytest

from reflex_factory.faults.wording import filled_wording
from reflex_factory.onboarding.logs.survey import Survey
from reflex_factory.store.migrations import first_release_wordings
from tests.support.command import run_command
from tests.support.logs import as_openai, write_lines


def record_of(error, arguments=None, said="Go.", earlier=None):
    calls = [("look", {}, earlier)] if earlier else []
    return as_openai([*calls, ("pay", arguments or {}, error)], 0, said=said)[0]


def wording_of(folder, *records):
    return Survey().read([write_lines(folder / "log.jsonl", records)]).spans[-1].wording


@pytest.mark.parametrize(
    "value, quoted",
    [
        ("Ingrid Halvorsen", "Ingrid Halvorsen"),
        ("ingrid halvorsen", "INGRID HALVORSEN"),
        ("Ingrid Halvorsen", "Halvorsen"),
        ("Ingrid Halvorsen", "ingrid_halvorsen"),
        ("Ingrid Halvorsen", "IngridHalvorsen"),
        ("Ingrid Halvorsen", "ihalvorsen"),
        ("Ingrid Halvorsen", "Ingrid%20Halvorsen"),
        ("Wen Li", "Li"),
        ("Will Long", "Will Long"),
        ("Will Okoro", "Will Okoro"),
        ("Jürgen Weiß", "JURGEN WEISS"),
        ("Jürgen", "Ju\u0308rgen"),
        ("Jürgen", "J\\u00fcrgen"),
        ("Jürgen", "J%C3%BCrgen"),
        ("Iş\u0131k", "IŞIK"),
        ("Анна Соколова", "Анны Соколовой"),
        ("Γιώργος", "ΓΙΩΡΓΟΣ"),
        ("王小明", "小明"),
        ("김민준", "민준"),
        ("प्रिया शर्मा", "शर्मा"),
        ("ليلى حداد", "حداد"),
        ("QX-4471-B", "qx-4471-b"),
        ("2031-04-17", "2031-04-17"),
    ],
)
@pytest.mark.parametrize(
    "source", ["nested", "JSON text", "prose", "user", "result", "plain result"]
)
def test_a_supplied_value_becomes_a_placeholder(tmp_path, source, value, quoted):
    given = {
        "nested": {"arguments": {"order": {"to": [{"who": value}]}}},
        "JSON text": {"arguments": {"body": json.dumps({"who": value})}},
        "prose": {"arguments": {"query": f"the account of {value} please"}},
        "user": {"said": "Hello. " * 400 + f"there is no account for {value}, is there?"},
        "result": {"earlier": json.dumps({"rows": [{"holder": value}]})},
        "plain result": {"earlier": f"The account belongs to {value}."},
    }[source]
    placeholder = "{value}" if "arguments" in given else "[hidden]"
    wording = wording_of(tmp_path, record_of(f"Error 404: no account for {quoted} here", **given))
    assert wording == f"Error 404: no account for {placeholder} here"


@pytest.mark.parametrize(
    "error, given, wording",
    [
        ("Error: 用户张伟不存在", {"said": "请查询用户张伟的订单"}, "Error: 用户[hidden]不存在"),
        (
            "Error: 山田さんは存在しません",
            {"said": "山田です"},
            "Error: [hidden]さんは存在しません",
        ),
        (
            "Error: клиент иван не найден",
            {"said": "клиент Иван не я"},
            "Error: клиент [hidden] не найден",
        ),
        (
            "Error: Halvorsen's card is locked",
            {"said": "halvorsen here"},
            "Error: [hidden]'s card is locked",
        ),
        (
            "Error: unknown [Halvorsen]",
            {"arguments": {"to": "halvorsen"}},
            "Error: unknown [{value}]",
        ),
        (
            '{"error": {"Halvorsen": "locked"}}',
            {"said": "Halvorsen"},
            '{"error": {"[hidden]": "locked"}}',
        ),
        (
            "Error: Will is locked",
            {"earlier": '{"name": "Will Long"}'},
            "Error: [hidden] is locked",
        ),
        ("Error: held by Ingrid Halvorsen", {}, "Error: held by [hidden]"),
        ("Error: ask Dr. Okoro", {}, "Error: ask Dr. [hidden]"),
        (
            "Error: invalid cabin economy",
            {"arguments": {"cabin": "economy"}},
            "Error: invalid cabin {value}",
        ),
    ],
)
def test_only_the_value_is_replaced(tmp_path, error, given, wording):
    assert wording_of(tmp_path, record_of(error, **given)) == wording


@pytest.mark.parametrize(
    "error, given",
    [
        ("503 Service Unavailable", {"said": "Call Customer Service", "arguments": {"sum": 503}}),
        ("Error: request timeout", {"arguments": {"level": "error", "query": "timeout"}}),
        ("Error: the server is busy, try again", {"said": "Is the server busy? Try again."}),
        ("Error: no ferry left", {"said": "a ferry please", "arguments": {"ferry_id": 1}}),
        ("Error: tenant is suspended", {"earlier": '{"tenant": 7, "state": "suspended"}'}),
        ("Error: 429 from Stripe, wait 30 seconds", {"earlier": "429 rows in 30 seconds"}),
    ],
)
def test_an_errors_own_words_stay_though_the_run_used_them(tmp_path, error, given):
    assert wording_of(tmp_path, record_of(error, **given)) == error


def test_nearly_all_built_in_wordings_come_through_whole(tmp_path):
    errors = [
        filled_wording(text, tool="it", seconds="3")
        for cues in first_release_wordings().values()
        for pools in cues.values()
        for text in pools["train"]
    ]
    said = "Hi, I am Ingrid Halvorsen. Please check my order and try again if the service is down."
    results = [{"role": "tool", "content": error, "is_error": True} for error in errors]
    log = write_lines(
        tmp_path / "log.jsonl", [{"messages": [{"role": "user", "content": said}, *results]}]
    )
    changed = [kept.text for kept in Survey().read([log]).wordings() if "[hidden]" in kept.text]
    assert len(changed) <= 0.01 * len(errors), changed


def test_a_name_is_known_from_a_system_prompt_an_earlier_record_and_an_earlier_part(tmp_path):
    error, hidden = "Error: halvorsen is locked", "Error: [hidden] is locked"
    prompted = record_of(error) | {"system": "You are helping Ingrid Halvorsen."}
    assert wording_of(tmp_path, prompted) == hidden
    user = {"role": "user", "content": "I am halvorsen"}
    call = {"type": "function_call", "call_id": "c", "name": "pay", "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": "c", "output": error}
    assert wording_of(tmp_path, {"input": [user], "output": [call]}, {"input": [output]}) == hidden
    filler = [output | {"output": "ok"}] * 5001
    assert wording_of(tmp_path, user, *filler, call, output) == hidden


def test_no_name_is_printed_or_kept_as_a_task_or_as_an_arguments_name(tmp_path):
    calls = [
        ("rate", {"Ingrid Halvorsen": 1}, "Error: invalid score for Halvorsen"),
        ("rate", {"Ingrid Halvorsen": 2}, "ok"),
    ]
    [record] = as_openai(calls, 0, said="This is Ingrid Halvorsen.")
    runs = [record | {"task_id": "refund-halvorsen", "reward": reward} for reward in (0, 1)]
    survey = Survey().read([write_lines(tmp_path / "log.jsonl", runs)])
    assert survey.spans[0].task == survey.pairs()[0].id
    printed = [
        run_command("logs", "log.jsonl", *flag, cwd=tmp_path).stdout for flag in ([], ["--json"])
    ]
    everything = str([survey.spans, survey.wordings(), survey.pairs(), printed]).lower()
    assert "invalid score for {value}" in everything and "halvorsen" not in everything
