"""Values, schemas, results and files that are unusual or damaged."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import types

from reflex_factory.envs.folders import load_definition
from reflex_factory.envs.mcp.connection import text_of
from reflex_factory.envs.protocol import invalid_call
from reflex_factory.envs.results import LONGEST_RESULT
from reflex_factory.envs.safe_tools import safe_schema
from reflex_factory.flows import server
from reflex_factory.protect.wording.delays import retry_after
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import ToolSpec
from reflex_factory.store.tables import PAIRS
from reflex_factory.store.user_files import read_yaml
from reflex_factory.workspace.paths import Workspace
from tests.support.cases import use, wait
from tests.support.command import run_command

TOOLS = '''
def note(db, text: str, amount: float | None = None):
    """Note something."""
    return text * int(amount or 1)
'''


def environment(folder, row):
    files = {
        "env.yaml": "description: Notes.",
        "database.sql": "CREATE TABLE a (b);",
        "tools.py": TOOLS,
    }
    files["tasks.yaml"] = f"""
- name: note
  rows:
    - {row}
  instruction: Note {{v}}.
  plan: [{{tool: note, arguments: {{text: "{{v}}", amount: 12.50}}}}]
  answer: [3.10, "{{v}}"]
"""
    for name, text in files.items():
        (folder / name).write_text(text)
    return load_definition(folder)


@pytest.mark.parametrize("typed", ["02134", "3.10", "+4930123", "12e3", "1_000", "0x1F", "._"])
def test_a_value_in_a_task_stays_as_it_was_typed(tmp_path, typed):
    [task] = [each.task for each in environment(tmp_path, f"v: {typed}").candidates()]
    assert task.plan[0].arguments == {"text": typed, "amount": 12.5}
    assert (task.instruction, task.facts) == (f"Note {typed}.", ["3.10", typed])


def test_an_empty_value_is_named_with_its_line(tmp_path):
    with pytest.raises(FactoryError, match=r"tasks\.yaml:4: a value is left empty"):
        environment(tmp_path, "v:").candidates()


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text("01._+-exob:!&* \n[]{}~", max_size=8))
def test_any_yaml_is_read_or_refused_with_a_message(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any.yaml").write_text(f"a: {text}")
    try:
        assert "a" in read_yaml(path, dict, as_typed=True)
    except FactoryError as error:
        assert "any.yaml" in str(error)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["Retry-After", ": ", "9" * 400, "1.5", "ms", "Wed, 99 Oct"])))
def test_any_error_asks_for_a_finite_wait(parts):
    assert 0 <= retry_after("".join(parts)) < float("inf")


def test_a_huge_result_is_cut_and_says_so(tmp_path):
    env = environment(tmp_path, "v: a").open("")
    text = wait(env.call(use("note", text="word ", amount=4e6))).content
    assert len(text) < LONGEST_RESULT + 100 and "20000000 characters" in text


@pytest.mark.parametrize("pattern", [r"^[\p{L} ]+$", r"(?<word>\w+)", r"^\u{4D}"])
def test_a_javascript_pattern_is_left_to_the_server(pattern):
    schema, notes = safe_schema({"properties": {"name": {"type": "string", "pattern": pattern}}})
    tool = ToolSpec(name="find", description="", parameters=schema)
    assert notes and invalid_call(use("find", name="Mill Lane"), [tool]) is None


def test_open_arguments_pass_only_where_the_schema_allows_them():
    def problem(value, **more):
        tool = ToolSpec(name="find", description="", parameters=safe_schema(more)[0])
        return invalid_call(use("find", colour=value), [tool])

    texts = {"type": "string"}
    assert problem("red") and problem(7, additionalProperties=texts)
    assert not problem("red", additionalProperties=texts)
    assert not problem("red", patternProperties={"^c": texts})


def test_structured_content_and_links_reach_the_agent_once():
    def shown(data, *content):
        result = {"content": content, "structuredContent": data}
        return text_of(types.CallToolResult.model_validate(result))

    def text(said):
        return {"type": "text", "text": said}

    assert shown({"locker": "K-2"}, text("Found 1.")) == 'Found 1.\n{"locker": "K-2"}'
    assert shown({"result": "a\nb"}, text("a\nb")) == "a\nb"
    assert shown({"result": [{"n": 1}]}, text('{"n": 1}')) == '{"n": 1}'
    assert "docs://m" in shown(None, {"type": "resource_link", "uri": "docs://m", "name": "m"})


def test_a_full_disk_is_named_before_the_server_starts(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=0))
    with pytest.raises(OSError, match="No space"), server._own_server(tmp_path, None):
        pass


@pytest.mark.slow
def test_a_shard_that_is_damaged_in_its_middle_is_made_again(copied):
    path = copied / "data/pair/pairs/helpdesk.parquet"
    before, whole = Workspace(copied).read(PAIRS, "helpdesk"), path.read_bytes()
    path.unlink()
    path.write_bytes(whole[:100] + b"\xff" * 400 + whole[500:])
    with pytest.raises(FactoryError, match="damaged"):
        Workspace(copied).read(PAIRS, "helpdesk")
    run_command("run", "pair", cwd=copied)
    assert Workspace(copied).read(PAIRS, "helpdesk") == before
