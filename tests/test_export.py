import json

import pytest
from datasets import load_dataset
from trl import SFTConfig, SFTTrainer

from reflex_factory.formats.export import export_workspace
from reflex_factory.formats.training_sets import for_sharegpt
from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message
from reflex_factory.training.tokens import IGNORED, tokenize_row
from reflex_factory.workspace.paths import Workspace
from tests.support.cases import use
from tests.support.command import run_command
from tests.test_pipeline import corpus


def exported(finished, tmp_path, target, name="train.jsonl"):
    export_workspace(Workspace(finished.root), target, tmp_path / "out")
    return [json.loads(line) for line in (tmp_path / "out" / name).read_text().splitlines()]


def test_trl_trains_on_the_tokens_that_resft_trains_on(finished, tmp_path, tiny_model):
    exported(finished, tmp_path, "trl")
    dataset = load_dataset(
        "json",
        data_files=str(tmp_path / "out/train.jsonl"),
        split="train",
        cache_dir=str(tmp_path / "cache"),
    )
    config = SFTConfig(output_dir=str(tmp_path), max_length=None, bf16=False, use_cpu=True)
    trainer = SFTTrainer(str(tiny_model), config, train_dataset=dataset)
    chat = ChatFormat(trainer.processing_class, {})

    def trained(examples):
        labels = [label for each in examples for label in each if label != IGNORED]
        # TRL also trains on the newline that follows each turn.
        return chat.tokenizer.decode(labels).replace("<|end|>\n", "<|end|>")

    ours = [example for row in corpus(finished.root) for example in tokenize_row(row, chat)]
    assert trained(trainer.train_dataset["labels"]) == trained(each.labels for each in ours)
    assert trainer.train_dataset[-1]["input_ids"][:-1] == ours[-1].input_ids


def test_openai_gives_wrong_turns_no_weight(finished, tmp_path):
    turns = [turn for line in exported(finished, tmp_path, "openai") for turn in line["messages"]]
    assert {turn["weight"] for turn in turns if turn["content"] == "Sorry."} == {0}
    trained = sum(message.train for row in corpus(finished.root) for message in row.messages)
    assert sum(turn.get("weight", 0) for turn in turns) == trained
    calls = [call["function"] for turn in turns for call in turn.get("tool_calls", [])]
    assert all(isinstance(json.loads(call["arguments"]), dict) for call in calls)


def test_sharegpt_never_ends_an_example_on_a_wrong_turn(finished, tmp_path):
    conversations = [line["conversations"] for line in exported(finished, tmp_path, "sharegpt")]
    assert any(turn["value"] == "Sorry." for turns in conversations for turn in turns)
    assert all(turns[-1]["value"] != "Sorry." for turns in conversations)
    assert "mask_history: true" in (tmp_path / "out/README.md").read_text()


def test_sharegpt_alternates_through_parallel_results_and_corrections(finished):
    messages = [
        Message(role="user", content="Go."),
        Message(role="assistant", tool_calls=[use("a"), use("b", n=1)]),
        Message(role="tool", content="one"),
        Message(role="tool", content="two"),
        Message(role="user", content="Now answer.", correction=True),
        Message(role="assistant", content="Done.", train=True),
    ]
    [example] = for_sharegpt(corpus(finished.root)[0].model_copy(update={"messages": messages}))
    assert [tuple(turn.values()) for turn in example["conversations"]] == [
        ("human", "Go."),
        ("function_call", '[{"name": "a", "arguments": {}}, {"name": "b", "arguments": {"n": 1}}]'),
        ("observation", "one\ntwo"),
        ("gpt", ""),
        ("human", "Now answer."),
        ("gpt", "Done."),
    ]


def test_skills_come_with_a_runbook(finished, tmp_path):
    lines = exported(finished, tmp_path, "skills", "skills.jsonl")
    assert [line["env_id"] for line in lines] == ["helpdesk", "warehouse"]
    assert list(lines[0]) == [
        "env_id",
        "env_name",
        "environment_description",
        "tools",
        "bad_patterns",
        "skills",
        "skill_records",
    ]
    assert all(isinstance(skill, str) for skill in lines[0]["skills"])
    runbook = (tmp_path / "out/runbook.md").read_text()
    assert runbook.count("Replays passed") == sum(len(line["skills"]) for line in lines) > 0


def test_the_command_counts_rows_and_replaces_nothing(copied):
    counts = json.loads(run_command("export", "--format", "openai", "--json", cwd=copied).stdout)
    assert counts["records"] == counts["lines"] == len(corpus(copied))
    assert (
        f"| openai/timid | {counts['records']} |"
        in (copied / "exports/openai/README.md").read_text()
    )
    assert (
        "is not empty" in run_command("export", "--format", "openai", cwd=copied, ok=False).stderr
    )
    (copied / "data/corpus/rows/warehouse.parquet").unlink()
    with pytest.raises(FactoryError, match="missing or damaged"):
        export_workspace(Workspace(copied), "trl", copied / "exports/trl")
    assert [path.name for path in (copied / "exports").iterdir()] == ["openai"]
