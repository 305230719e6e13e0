import html
import json
import re

import pyarrow.parquet as pq
import pytest
import torch
from datasets import load_dataset
from markdown_it import MarkdownIt
from ruamel.yaml import YAML
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer

from reflex_factory.envs.sources.native import NativeSource
from reflex_factory.episodes.case import Case
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.export import playbook
from reflex_factory.export.folder import export_workspace
from reflex_factory.export.training_sets import for_sharegpt
from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.models.embedded.weights import load_weights
from reflex_factory.onboarding.logs.corpora import read_corpus
from reflex_factory.runtime.templates import render_template
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.records import LibraryEntry, Task, Variant
from reflex_factory.training.tokens import IGNORED, tokenize_row
from reflex_factory.workspace.paths import Workspace
from tests.support.cases import use, wait
from tests.support.command import run_command
from tests.tasks.test_pipeline import corpus


def exported(finished, tmp_path, target, name="train.jsonl"):
    export_workspace(Workspace(finished.root), target, tmp_path / "out", validation=0)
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


def test_sharegpt_keeps_the_words_beside_a_call_and_reads_back(finished, tmp_path):
    turn = Message(role="assistant", content="Why.", tool_calls=[use("a"), use("b")], train=True)
    row = corpus(finished.root)[0].model_copy(
        update={"messages": [Message(role="user", content="Go."), turn]}
    )
    [example] = for_sharegpt(row)
    assert example["conversations"][-1]["value"].startswith('Why.<tool_call>[{"name": "a"')
    (tmp_path / "rows.jsonl").write_text(json.dumps(example))
    read = next(read_corpus(tmp_path / "rows.jsonl")).messages[-1]
    assert (read.content, [each.name for each in read.tool_calls]) == ("Why.", ["a", "b"])


def test_skills_come_with_a_runbook(finished, tmp_path):
    lines = exported(finished, tmp_path, "skills", "skills.jsonl")
    assert [line["env_id"] for line in lines] == ["helpdesk", "warehouse"]
    assert list(lines[0]) == [
        "format_version",
        "env_id",
        "env_name",
        "environment_description",
        "tools",
        "bad_patterns",
        "skills",
        "skill_records",
        "traits",
    ]
    assert all(isinstance(skill, str) for skill in lines[0]["skills"])
    runbook = (tmp_path / "out/runbook.md").read_text()
    replays = [each["validation"]["replays"] for line in lines for each in line["skill_records"]]
    counted = re.findall(r"Replays passed: \d+ of (\d+)", runbook)
    assert sum(map(int, counted)) == sum(replays) and 0 < len(counted) < len(replays)
    assert "| create_ticket | **no** | list_tickets |" in runbook
    skill = (tmp_path / "out/agent-skills/helpdesk-recovery/SKILL.md").read_text()
    assert YAML().load(skill.split("---")[1])["name"] == "helpdesk-recovery"
    assert "Call list_tickets" in (tmp_path / "out/system-prompts/helpdesk.txt").read_text()


def test_users_text_stays_text_in_markdown():
    text = "x\n# Title\n[a](http://b.c) ![d](e) <img src=f> `g` *h* _i_ | www.j.org snake_case"
    entry = LibraryEntry(
        id="e", env_id="e", description=text, tools=[], bad_patterns=["1. k", "- l"]
    )
    chapters = [{"entry": entry, "traits": {}, "sections": []}]
    page = MarkdownIt().render(render_template(playbook.__file__, "runbook.md", chapters=chapters))
    assert set(re.findall(r"<(\w+)", page)) == {"h1", "h2", "h3", "p", "ul", "li"}
    assert page.count("<ul>") == page.count("<h1>") == 1
    assert " ".join(text.split()) in html.unescape(page)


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


def test_verl_tasks_run_from_the_export_alone(finished, tmp_path):
    export_workspace(Workspace(finished.root), "verl", tmp_path / "out")
    rows = pq.read_table(tmp_path / "out/train.parquet").to_pylist()
    tasks = [Task.model_validate_json(row["extra_info"]["task"]) for row in rows]
    assert {task.split for task in tasks} == {"rl"}
    assert not {task.id for task in tasks} & {row.task_id for row in corpus(finished.root)}
    assert rows[-1]["prompt"][-1] == {"role": "user", "content": tasks[-1].instruction}
    definition = NativeSource(tmp_path / "out/environments" / tasks[-1].env_id)
    variant = Variant.model_validate_json(rows[-1]["extra_info"]["variant"])
    case = Case(definition, tasks[-1], variant, rows[-1]["extra_info"]["max_calls"])
    run = wait(case.run(ScriptedAgent(case)))
    assert run.success and any(message.fault for message in run.messages)


def test_gguf_is_what_the_converter_makes_of_the_merged_model(copied, tmp_path):
    workspace, folder = Workspace(copied), copied / "exports/gguf"
    with pytest.raises(FactoryError, match="name its folder with --converter"):
        export_workspace(workspace, "gguf", folder, tmp_path, force=True)
    (converter := tmp_path / "convert_hf_to_gguf.py").write_text("import sentencepeace")
    with pytest.raises(FactoryError, match="No module named 'sentencepeace'"):
        export_workspace(workspace, "gguf", folder, tmp_path, force=True)
    assert not any(folder.parent.iterdir())
    converter.write_text(
        "import os, sys; os.chdir(sys.argv[1]); os.stat('model.safetensors')\n"
        "os.rename('config.json', sys.argv[3])"
    )
    export_workspace(workspace, "gguf", folder, converter, force=True)
    assert sorted(each.name for each in folder.iterdir()) == ["README.md", "model.gguf"]
    original = copied / workspace.settings.resft.model / "config.json"
    assert (folder / "model.gguf").read_text() == original.read_text()
    card = (folder / "README.md").read_text()
    assert "llama-server --model model.gguf" in card and "vllm" not in card


def test_the_exported_model_stands_alone_and_its_card_warns(copied):
    evaluation = json.loads((path := Workspace(copied).evaluation).read_text())
    evaluation["policies"][evaluation["promotion"]["checkpoint"]]["faults"]["duplicated_writes"] = 3
    path.write_text(json.dumps(evaluation))
    folder = copied / "exports/model"
    summary = export_workspace(Workspace(copied), "model", folder, force=True)
    assert "No checkpoint passes the gate" in summary["warnings"][0]
    card = (folder / "README.md").read_text()
    assert "duplicated writes in 3 of" in card
    assert all(
        text in card for text in ("No checkpoint passes", "test split", "dev split", "hermes")
    )
    assert not (folder / "adapter_config.json").exists()
    adapted, _ = load_weights(str(copied / "data/resft/checkpoint"), torch.float32, merge=False)
    tokens = torch.arange(20)[None]
    merged = AutoModelForCausalLM.from_pretrained(folder)
    torch.testing.assert_close(merged(tokens).logits, adapted(tokens).logits, atol=1e-3, rtol=0)
    reply = '<tool_call>{"name": "a", "arguments": {"n": 1}}</tool_call><|end|>'
    parsed = AutoTokenizer.from_pretrained(folder).parse_response(reply, prefix="<|assistant|>")
    assert parsed["tool_calls"][0]["function"] == {"name": "a", "arguments": {"n": 1}}
