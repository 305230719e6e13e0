"""ReSFT and ORPO scoring with a shared prefix, against the same code on one row at a time."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from benchmarks.support.cases import distinct_cases
from benchmarks.support.figures import at_least
from reflex_factory.episodes.case import Case
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.models.embedded.weights import load_tokenizer
from reflex_factory.reflection.synthesis.rows import with_loss_mask
from reflex_factory.schemas.records import Conversation
from reflex_factory.schemas.training_settings import ResftSettings
from reflex_factory.training.examples import write_examples
from reflex_factory.training.fitting import Job, spare_frozen_layers
from reflex_factory.training.resft import resft_trainer
from reflex_factory.training.scoring import shared_log_probs
from reflex_factory.training.shared_prefix import merge_rows
from reflex_factory.training.tokens import IGNORED, Example, tokenize_row
from tests.support.cases import wait

ROWS = 8
Loss = Callable[[list[Example]], Tensor]


def row_of(case: Case) -> Conversation:
    messages = with_loss_mask(wait(case.run(ScriptedAgent(case))).messages, 0)
    return Conversation(
        id=case.variant.id, env_id=case.task.env_id, tools=case.tools, messages=messages
    )


def backward(model: Any, loss: Loss, batches: list[list[Example]]) -> tuple[float, float, Tensor]:
    """The seconds, the loss and the gradient."""
    model.zero_grad()
    started, total = time.monotonic(), 0.0
    for batch in batches:
        (part := loss(batch)).backward()
        total += part.item()
    seconds = time.monotonic() - started
    grads = [each.grad.flatten() for each in model.parameters() if each.grad is not None]
    return seconds, total, torch.cat(grads)


def compare(what: str, model: Any, loss: Loss, examples: list[Example]) -> None:
    backward(model, loss, [examples[:1]])
    apart, expected, gradient = backward(model, loss, [[each] for each in examples])
    shared, found, ours = backward(model, loss, [examples])
    detail = (
        f"{shared:.1f} s against {apart:.1f} s; loss off by {abs(found / expected - 1):.0e}, "
        f"gradient by {(ours - gradient).norm() / gradient.norm():.0e}"
    )
    at_least(what, apart / shared, 2, "x", detail)


def main() -> None:
    settings = ResftSettings()
    chat = ChatFormat(load_tokenizer(settings.model), {})
    rows = [row_of(case) for case in distinct_cases(ROWS)]
    examples = [example for row in rows for example in tokenize_row(row, chat)]
    tokens = sum(label != IGNORED for example in examples for label in example.labels)
    with tempfile.TemporaryDirectory() as folder:
        write_examples(rows, chat, settings.max_length, Path(folder))
        trainer = resft_trainer(settings, Job(Path(folder)))
    spare_frozen_layers(trainer)
    model = trainer.model

    def resft(batch: list[Example]) -> Tensor:
        inputs = merge_rows([vars(each) for each in batch])
        return trainer.compute_loss(model, inputs, num_items_in_batch=tokens)

    def orpo(batch: list[Example]) -> Tensor:
        return -shared_log_probs(model, batch, 1.0, model.device).sum() / tokens

    compare("ReSFT", model, resft, examples)
    compare("ORPO scoring", model, orpo, examples)


if __name__ == "__main__":
    main()
