"""Properties over generated inputs. The examples are the same on every run."""

import gzip
import json
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reflex_factory.envs.results import nodes, scalars
from reflex_factory.export.training_sets import for_openai, for_sharegpt, for_trl
from reflex_factory.faults.distortion import distorted
from reflex_factory.faults.schedule import scheduled_strike
from reflex_factory.onboarding.logs.corpora import read_corpus
from reflex_factory.onboarding.logs.reading import read_logs
from reflex_factory.onboarding.logs.runs import LoggedRun
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message, ToolCall
from reflex_factory.schemas.records import Row, Strike, Variant
from reflex_factory.schemas.registry import FAULT_KINDS
from reflex_factory.schemas.traits import ToolTraits
from reflex_factory.store import json_stream
from reflex_factory.store.entries import read_entries
from reflex_factory.store.shards import read_shard, write_shard
from tests.support.cases import case_set, wait
from tests.support.logs import FORMATS, write_lines

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
# With no "<", since a tag in a turn's text is rightly read as a call or as reasoning.
letters = st.characters(codec="utf-8", exclude_characters="<")
words = st.text(letters, min_size=1, max_size=12).map(lambda text: f"a{text}z")
names = st.sampled_from(["get_order", "book", "cancel"])
leaves = st.none() | st.booleans() | st.integers(-(10**12), 10**12) | st.floats(-1e9, 1e9) | words
values = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(words, inner, max_size=4)
)
objects = st.dictionaries(words, values, min_size=1, max_size=4)
TRAITS = ToolTraits()


@seeded
@given(
    st.integers(),
    st.floats(0, 1),
    st.lists(st.sampled_from([*FAULT_KINDS]), min_size=1, max_size=3),
)
def test_the_schedule_is_fixed_keeps_its_rate_and_only_adds_faults_as_that_grows(seed, rate, kinds):
    own = Strike(tool="book", occurrence=3, family="timeout", kind="committed")
    variant = Variant(id="v", env_id="e", task_id="t", seed=seed, strike=own, further=kinds)

    def strikes(rate, order):
        noisy = variant.model_copy(update={"rate": rate})
        return {n: found for n in order if (found := scheduled_strike(noisy, "get", n, TRAITS))}

    found = strikes(rate, range(200))
    assert found == strikes(rate, reversed(range(200)))
    assert strikes(rate / 2, range(200)).items() <= found.items()
    assert abs(len(found) / 200 - rate) < 0.2
    assert {each.kind for each in found.values()} <= set(kinds)
    assert (
        scheduled_strike(variant.model_copy(update={"rate": rate}), "book", 3, ToolTraits()) == own
    )


@pytest.mark.parametrize("env_id", ["helpdesk", "banking", "calendar"])
@settings(seeded, max_examples=60)
@given(data=st.data())
def test_a_restored_snapshot_goes_on_as_the_episode_would(env_id, data):
    cases = list(case_set(env_id))
    case = data.draw(st.sampled_from(cases))
    own = st.sampled_from(case.task.plan)
    calls = st.lists(own | st.sampled_from([each.task.plan[-1] for each in cases]), max_size=5)
    before, after = data.draw(calls), data.draw(calls)

    async def scenario():
        original, copy = case.open(), case.open()
        for call in before:
            await original.call(call)
        for call in after:
            await copy.call(call)
        await copy.restore(json.loads(json.dumps(await original.snapshot())))
        for call in after:
            assert await copy.call(call) == await original.call(call)
        assert await copy.snapshot() == await original.snapshot()

    wait(scenario())


@settings(seeded, max_examples=150)
@given(objects, st.sampled_from(["number", "lost_item", "swapped"]), st.integers())
def test_a_corruption_changes_the_value_and_keeps_keys_and_types(value, form, key):
    shown = distorted(form, text := json.dumps(value), key)
    assert shown == distorted(form, text, key)
    if shown is None:
        return
    wrong = json.loads(shown)

    def shape(tree):
        return {
            (tuple(step for step in route if isinstance(step, str)), type(node))
            for route, node in nodes(tree)
        }

    assert wrong != value
    assert shape(wrong) <= shape(value) if form == "lost_item" else shape(wrong) == shape(value)
    gone = Counter(map(repr, scalars(value))) - Counter(map(repr, scalars(wrong)))
    assert form == "lost_item" or gone.total() == (form == "number")


@seeded
@given(
    st.lists(objects, min_size=1, max_size=5),
    st.sampled_from([None, 0, 2, "lines"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
    st.integers(1, 40),
)
def test_records_come_back_however_they_were_saved(
    tmp_path, monkeypatch, records, layout, encoding, zipped, chunk
):
    monkeypatch.setattr(json_stream.JsonStream._more, "__defaults__", (chunk,))
    monkeypatch.setattr(json_stream, "CHUNK", chunk)
    text = (
        "\r\n\r\n".join(json.dumps(each, ensure_ascii=False) for each in records)
        if layout == "lines"
        else json.dumps(records, ensure_ascii=False, indent=layout)
    )
    data = text.encode(encoding)
    (path := tmp_path / "log").write_bytes(gzip.compress(data) if zipped else data)
    assert [entry.value for entry in read_entries(path)] == records


def exchanges_in(path):
    runs = [each for each in read_logs([path]) if isinstance(each, LoggedRun)]
    return [(each.tool, each.arguments, each.text) for run in runs for each in run.exchanges]


@pytest.mark.parametrize("name", FORMATS)
@settings(seeded, max_examples=25)
@given(st.lists(st.tuples(names, st.fixed_dictionaries({"id": words}), words), min_size=1))
def test_every_log_format_gives_back_its_calls(tmp_path, name, calls):
    assert exchanges_in(write_lines(tmp_path / "log", FORMATS[name](calls, 1))) == calls


@pytest.mark.parametrize("name", FORMATS)
@settings(seeded, max_examples=40)
@given(data=st.data())
def test_a_damaged_record_costs_no_other(tmp_path, name, data):
    damaged = json.loads(json.dumps(FORMATS[name]([("book", {"id": "A"}, "note")], 0)))
    route = data.draw(st.sampled_from([route for route, _ in nodes(damaged)][1:]))
    dict(nodes(damaged))[route[:-1]][route[-1]] = data.draw(values)
    sound = ("cancel", {"id": "B"}, "another note")
    try:
        found = exchanges_in(write_lines(tmp_path / "log", FORMATS[name]([sound], 1) + damaged))
    except FactoryError:
        found = []
    assert sound in found


@st.composite
def rows(draw):
    messages = [Message(role="user", content=draw(words))]
    for calls in draw(
        st.lists(st.lists(st.tuples(names, objects), min_size=1, max_size=3), max_size=3)
    ):
        made = [ToolCall(name=name, arguments=arguments) for name, arguments in calls]
        messages.append(Message(role="assistant", tool_calls=made, train=draw(st.booleans())))
        messages += [Message(role="tool", content=draw(words)) for _ in calls]
        messages += [Message(role="user", content=draw(words))] * draw(st.booleans())
    messages.append(Message(role="assistant", content=draw(words), train=True))
    ids = dict.fromkeys(["id", "env_id", "task_id", "variant_id", "model"], "x")
    return Row(**ids, kind="SR", tools=case_set("helpdesk").definition.tools, messages=messages)


@pytest.mark.parametrize("convert", [for_trl, for_openai, for_sharegpt])
@settings(seeded, max_examples=50)
@given(rows())
def test_an_export_trains_on_the_trained_turns_and_no_other(tmp_path, convert, row):
    def trained(conversations):
        turns = (turn for each in conversations for turn in each.messages if turn.train)
        return [(turn.content, [(c.name, c.arguments) for c in turn.tool_calls]) for turn in turns]

    read = list(read_corpus(write_lines(tmp_path / "train.jsonl", convert(row))))
    assert trained(read) == trained([row])
    assert all(each.tools == row.tools for each in read)


@settings(seeded, max_examples=25)
@given(st.lists(rows(), max_size=2))
def test_a_shard_gives_back_its_records(tmp_path, records):
    write_shard(path := tmp_path / "rows.parquet", records, Row, "")
    assert read_shard(path, Row) == records
