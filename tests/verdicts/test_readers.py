"""Choosing a reader, the judge as one, and the encoder on a tiny random model."""

import json
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer, DebertaV2Config

from benchmarks.reader.labelled import messages
from benchmarks.reader.measure import errors
from reflex_factory.runtime.progress import together
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.settings import Settings
from reflex_factory.verdicts.readers.encoder import ADAPTER, EncoderReader
from reflex_factory.verdicts.readers.ngrams import NgramReader
from reflex_factory.verdicts.readers.opening import open_reader
from reflex_factory.verdicts.readers.protocol import LONGEST_MESSAGE, statement_of
from tests.support.cases import case_of, play, wait
from tests.support.command import run_command
from tests.support.endpoint import Endpoint, Raw, say


def judged_by(endpoint):
    judge = {"name": "openai/judge", "api_base": endpoint.url, "retries": 0}
    settings = Settings(models={"judge": judge}, verifier={"reader": "judge"})
    return replace(case_of("subject"), reader=open_reader(settings))


@pytest.mark.parametrize("reader", ["auto", "encoder"])
def test_a_missing_encoder_is_an_error_with_its_cure(reader, monkeypatch):
    monkeypatch.delenv("REFLEX_READER")
    with pytest.raises(FactoryError, match=r"cannot be downloaded.*verifier\.reader.*ngrams"):
        open_reader(Settings(verifier={"reader": reader}))


def test_an_encoder_whose_download_was_cut_short_gives_the_same_cure(tmp_path):
    DebertaV2Config().save_pretrained(tmp_path)
    with pytest.raises(FactoryError, match=r"cannot be downloaded.*verifier\.reader"):
        wait(EncoderReader(str(tmp_path)).read(statement_of("Do it.", "Done.", [])))


def test_a_command_grades_nothing_without_its_reader(tmp_path):
    refused = run_command("env", "check", "helpdesk", cwd=tmp_path, ok=False, REFLEX_READER="")
    assert "REFLEX_READER" in refused.stderr and not refused.stdout


def test_the_weaker_reader_runs_when_named_and_the_settings_win_over_the_variable(monkeypatch):
    monkeypatch.setenv("REFLEX_READER", "ngrams")
    assert open_reader(Settings()).name.startswith("ngrams@")
    with pytest.raises(FactoryError, match="cannot be downloaded"):
        open_reader(Settings(verifier={"reader": "encoder"}))
    monkeypatch.setenv("REFLEX_READER", "ngram")
    assert open_reader(Settings(verifier={"reader": "ngrams"})).name.startswith("ngrams@")
    with pytest.raises(FactoryError, match="Set it to encoder, ngrams or judge"):
        open_reader(Settings())


def test_the_judge_can_read_only_if_there_is_one():
    with pytest.raises(ValueError, match=r"Set models\.judge"):
        Settings(verifier={"reader": "judge"})


def test_the_judge_reads_each_text_once_and_is_named_in_the_verdict():
    def respond(body):
        denied = "never" in body["messages"][0]["content"].split("Message:")[1].splitlines()[0]
        return say(f"Sure: {json.dumps({'claim': 'done', 'asserts': [not denied]})}")

    with Endpoint(respond) as endpoint:
        case = judged_by(endpoint)
        [fact] = case.task.facts
        said = f"It is {fact}."
        runs = [play(case, *case.task.plan, text) for text in (said, said, f"never {fact}")]
    assert [run.success for run in runs] == [True, True, False]
    assert runs[0].verdict.reading.reader.startswith("openai/judge@")
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize("reply", [say("Looks fine."), say('{"claim": "great"}'), Raw(500)])
def test_a_judge_that_gives_no_reading_excludes_the_episode(reply):
    with Endpoint(lambda body: reply) as endpoint:
        case = judged_by(endpoint)
        run = play(case, *case.task.plan, "It is there.")
    assert (run.success, run.cause, run.messages[-1].content) == (
        None,
        "judge failure",
        "It is there.",
    )


def test_a_long_message_keeps_its_ends_and_its_facts():
    text = f"Start. {'la ' * 2000}D4 {'la ' * 30}K9 {'la ' * 2000}End D4"
    places = [[(text.index("D4"), text.index("D4") + 2), (len(text) - 2, len(text))], []]
    places[1].append((text.index("K9"), text.index("K9") + 2))
    found = statement_of("Where?", text, places)
    assert [found.text[slice(*span)] for span in found.spans] == ["D4", "D4", "K9"]
    assert found.text.startswith("Start.") and len(found.text) < 1.2 * LONGEST_MESSAGE


def test_the_ngram_reader_holds_its_figures_on_dev():
    labelled = messages("dev-*")
    found = errors(
        labelled, wait(together(NgramReader().read(each.statement) for each in labelled))
    )
    assert all(count / total < 0.1 for count, total in found.values())


def test_the_encoder_takes_an_adapter_and_reads_alike_alone_and_in_a_batch(
    tmp_path, tiny_model, monkeypatch
):
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    config = DebertaV2Config(
        vocab_size=len(tokenizer),
        hidden_size=768,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=4,
        relative_attention=True,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(tmp_path / "base")
    tokenizer.save_pretrained(tmp_path / "base")
    heads = {name: each for name, each in load_file(ADAPTER).items() if "_head" in name}
    tuned = "body.encoder.layer.0.output.dense.weight"
    factors = {f"{tuned}.up": torch.randn(768, 2), f"{tuned}.down": torch.randn(2, 32)}
    statements = [each.statement for each in messages("dev-written")[:24]]

    def readings(name, tensors, batched):
        save_file(tensors, tmp_path / name)
        reader = EncoderReader(str(tmp_path / "base"), tmp_path / name)
        if batched:
            return wait(together(map(reader.read, statements)))
        return [wait(reader.read(each)) for each in statements]

    adapted = readings("both", heads | factors, True)
    assert adapted == readings("both", heads | factors, False)
    assert [len(each.asserts) for each in adapted] == [len(each.facts) for each in statements]
    plain = readings("heads", heads, True)
    assert [each.claim for each in plain] != [each.claim for each in adapted]
    assert plain[0].reader != adapted[0].reader

    reader = EncoderReader(str(tmp_path / "base"), tmp_path / "both")
    encoded, scores = [], reader._encoder.scores
    monkeypatch.setattr("reflex_factory.verdicts.readers.encoder.MARGIN", 0)
    monkeypatch.setattr(reader._encoder, "scores", lambda it: encoded.extend(it) or scores(it))
    assert wait(together(map(reader.read, statements[:1] * 50))) == adapted[:1] * 50
    assert len(encoded) == 1
