"""Reflective SFT: the negative log-likelihood of each row's trained turns, on TRL."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl import SFTConfig, SFTTrainer  # type: ignore[attr-defined]

from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.models.embedded.attention import use_span_attention
from reflex_factory.models.embedded.weights import has_bfloat16, load_weights
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Row
from reflex_factory.schemas.settings import ResftSettings
from reflex_factory.training.shared_prefix import (
    SharedPrefixTrainer,
    batched_by_environment,
    merge_rows,
)
from reflex_factory.training.tokens import IGNORED, tokenize_row

OnStep = Callable[[int, int], None]


@dataclass(frozen=True)
class TrainingLog:
    losses: list[float]
    rows: int
    trained_tokens: int
    too_long: list[str]


class _Watcher(TrainerCallback):
    def __init__(self, on_step: OnStep) -> None:
        self.losses: list[float] = []
        self._on_step = on_step

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if "loss" in kwargs["logs"]:
            self.losses.append(float(kwargs["logs"]["loss"]))
            self._on_step(state.global_step, state.max_steps)
            # No later step can recover, and the gate reports this one.
            control.should_training_stop |= not torch.tensor(self.losses[-1]).isfinite()


def _lora(model: Any, settings: ResftSettings) -> LoraConfig:
    depth = model.config.get_text_config().num_hidden_layers
    adapted = {str(layer) for layer in range(depth)[-(settings.lora_layers or depth) :]}
    targets = [
        name
        for name, module in model.named_modules()
        if isinstance(module, torch.nn.Linear)
        and next((part for part in name.split(".") if part.isdigit()), None) in adapted
    ]
    return LoraConfig(
        r=settings.lora_rank,
        lora_alpha=2 * settings.lora_rank,
        target_modules=targets,
        task_type="CAUSAL_LM",
    )


def _config(settings: ResftSettings, output: Path, seed: int) -> SFTConfig:
    shared = settings.share_prefix
    return SFTConfig(
        output_dir=str(output),
        seed=seed,
        learning_rate=settings.learning_rate,
        lr_scheduler_type="cosine",
        warmup_steps=settings.warmup,
        weight_decay=settings.weight_decay,
        # With a shared prefix the data set already holds every epoch, in order.
        num_train_epochs=1 if shared else settings.epochs,
        train_sampling_strategy="sequential" if shared else "random",
        per_device_train_batch_size=settings.batch_size,
        gradient_accumulation_steps=settings.accumulation,
        activation_checkpointing=settings.gradient_checkpointing,
        bf16=has_bfloat16(),
        use_cpu=not torch.cuda.is_available(),
        max_length=None,
        dataset_kwargs={"skip_prepare_dataset": True},
        logging_steps=1,
        # By default a NaN loss is logged as the average of the earlier ones.
        logging_nan_inf_filter=False,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )


def train_resft(
    rows: list[Row],
    settings: ResftSettings,
    output: Path,
    *,
    seed: int = 0,
    extra_body: dict[str, Any] | None = None,
    on_step: OnStep = lambda done, total: None,
) -> TrainingLog:
    """`extra_body` is the policy's, so that thinking is set as it was in synthesis."""
    set_seed(seed)
    # Updates of a full fine-tune are too small for bfloat16 weights to hold.
    frozen_in_half = settings.method == "lora" and has_bfloat16()
    model, tokenizer = load_weights(
        settings.model, torch.bfloat16 if frozen_in_half else torch.float32
    )
    chat = ChatFormat(tokenizer, extra_body or {})
    examples, too_long = [], []
    for row in rows:
        tokenized = tokenize_row(row, chat)
        if any(len(example.input_ids) > settings.max_length for example in tokenized):
            too_long.append(row.id)
        else:
            examples += tokenized
    if not examples:
        raise FactoryError(
            f"No row fits in resft.max_length ({settings.max_length} tokens). Raise it."
        )
    trained_tokens = sum(label != IGNORED for example in examples for label in example.labels)
    if settings.share_prefix:
        use_span_attention(model, "Set resft.share_prefix to false.")
        examples = batched_by_environment(examples, settings.batch_size, settings.epochs, seed)
    watcher = _Watcher(on_step)
    trainer: Any = (SharedPrefixTrainer if settings.share_prefix else SFTTrainer)(
        model=model,
        args=_config(settings, output, seed),
        train_dataset=Dataset.from_list(
            [{"input_ids": each.input_ids, "labels": each.labels} for each in examples]
        ),
        data_collator=merge_rows if settings.share_prefix else None,
        processing_class=tokenizer,
        peft_config=_lora(model, settings) if settings.method == "lora" else None,
        callbacks=[watcher],
    )
    trainer.remove_callback(PrinterCallback)
    if not settings.gradient_checkpointing:
        # Otherwise gradients would be carried through the frozen lower layers for nothing.
        model.disable_input_require_grads()
    trainer.train()
    trainer.model.save_pretrained(output)
    tokenizer.save_pretrained(output)
    return TrainingLog(watcher.losses, len(rows) - len(too_long), trained_tokens, too_long)
