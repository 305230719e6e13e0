"""No export holds a key, even of data that an earlier release made and no gate searched."""

import pytest

from reflex_factory.export.folder import export_workspace
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.store.shards import shard_info, write_shard
from reflex_factory.store.tables import CORPUS, PAIRS, SKILLS
from reflex_factory.workspace.paths import Workspace
from tests.workspace.test_formats import first  # noqa: F401

# JSON escapes the quote, and Markdown the underscore.
KEY = 'sk-desk-_0123456789"abcdef'


@pytest.fixture
def workspace(first):  # noqa: F811
    (first / ".env").write_text(f"DESK_API_KEY='{KEY}'\n")
    return Workspace(first)


def plant(workspace, table, change):
    path = table.shard(workspace.data / table.stage, "helpdesk")
    records = [old.model_copy(update=change(old)) for old in workspace.read(table, "helpdesk")]
    write_shard(path, records, table.record_type, shard_info(path).fingerprint)


def in_a_result(workspace):
    def leak(row):
        result = {"content": f"Bearer {KEY}"}
        return {
            "messages": [
                message.model_copy(update=result) if message.role == "tool" else message
                for message in row.messages
            ]
        }

    plant(workspace, CORPUS, leak)


def in_a_skill(workspace):
    plant(workspace, SKILLS, lambda skill: {"diagnosis": f"It refused {KEY}."})


def in_a_tool(workspace):
    with (workspace.folders["helpdesk"] / "tools.py").open("a") as tools:
        tools.write(f"TOKEN = {KEY!r}\n")


@pytest.mark.parametrize(
    "target, leak, file",
    [
        ("trl", in_a_result, "train.jsonl"),
        ("sharegpt", in_a_result, "train.jsonl"),
        ("openai", in_a_result, "train.jsonl"),
        ("skills", in_a_skill, "skills.jsonl"),
        ("verl", in_a_tool, "environments/helpdesk/tools.py"),
    ],
)
def test_an_export_with_a_key_is_refused_even_by_force(workspace, tmp_path, target, leak, file):
    export_workspace(workspace, target, tmp_path / "clean")
    leak(workspace)
    with pytest.raises(FactoryError) as refusal:
        export_workspace(workspace, target, tmp_path / "exports/out", force=True)
    message = str(refusal.value)
    assert f"{file} has the value of DESK_API_KEY" in message and "reflex-factory run" in message
    assert "0123456789" not in message
    assert not any((tmp_path / "exports").iterdir())


def test_the_runbook_quotes_an_error_without_its_key(workspace, tmp_path):
    plant(workspace, PAIRS, lambda pair: {"error": f"401: {KEY} has expired"})
    export_workspace(workspace, "skills", tmp_path / "out")
    runbook = (tmp_path / "out/runbook.md").read_text()
    assert "{DESK_API_KEY} has expired" in runbook and "0123456789" not in runbook
