"""Trains with reflective SFT (ReSFT): supervised fine-tuning on each row's trained turns."""

from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import set_seed
from trl import SFTConfig, SFTTrainer  # type: ignore[attr-defined]

from reflex_factory.models.embedded.attention import use_span_attention
from reflex_factory.models.embedded.weights import load_weights
from reflex_factory.schemas.training_settings import ResftSettings
from reflex_factory.training.examples import EXAMPLES
from reflex_factory.training.fitting import Job, common_arguments, fit, training_dtype
from reflex_factory.training.launch import world_size
from reflex_factory.training.shared_prefix import SharedPrefixTrainer, merge_rows, shared_batches
from reflex_factory.workspace.paths import Workspace


def lora_config(model: Any, settings: ResftSettings) -> LoraConfig:
    """Return a LoRA configuration for every linear layer in the top `lora_layers` blocks."""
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


def _config(settings: ResftSettings, job: Job) -> SFTConfig:
    """Translate the `resft` settings into the configuration of TRL's SFT trainer."""
    shared = settings.share_prefix
    return SFTConfig(
        **common_arguments(job, settings.gradient_checkpointing),
        learning_rate=settings.learning_rate,
        lr_scheduler_type="cosine",
        warmup_steps=settings.warmup,
        weight_decay=settings.weight_decay,
        # With a shared prefix the data set is one of whole batches, with every epoch in order.
        num_train_epochs=1 if shared else settings.epochs,
        train_sampling_strategy="sequential" if shared else "random",
        per_device_train_batch_size=1 if shared else settings.batch_size,
        remove_unused_columns=not shared,
        gradient_accumulation_steps=settings.accumulation // world_size(),
        max_length=None,
        dataset_kwargs={"skip_prepare_dataset": True},
        logging_steps=1,
    )


def resft_trainer(settings: ResftSettings, job: Job) -> SFTTrainer:
    """Build the ReSFT trainer for the examples in the job's folder."""
    # The configuration comes first, so that FSDP and DeepSpeed can shard the weights as they load.
    config = _config(settings, job)
    set_seed(job.seed)
    model, tokenizer = load_weights(settings.model, training_dtype(settings.method == "lora"))
    examples = Dataset.from_file(str(job.folder / EXAMPLES))
    rows = examples.remove_columns(["env_id", "siblings"])
    data: dict[str, Any] = {"train_dataset": rows}
    if settings.share_prefix:
        use_span_attention(model, "Set resft.share_prefix to false.")
        env_ids, siblings = list(examples["env_id"]), list(examples["siblings"])
        batches = shared_batches(env_ids, siblings, settings.batch_size, settings.epochs, job.seed)
        data = {
            "train_dataset": Dataset.from_dict({"rows": batches}),
            "data_collator": lambda batch: merge_rows([rows[at] for at in batch[0]["rows"]]),
        }
    return (SharedPrefixTrainer if settings.share_prefix else SFTTrainer)(
        model=model,
        args=config,
        **data,
        processing_class=tokenizer,
        peft_config=lora_config(model, settings) if settings.method == "lora" else None,
    )


def train_resft(settings: ResftSettings, job: Job) -> None:
    fit(resft_trainer(settings, job), job, "resft", [])


def train(workspace: Workspace, job: Job) -> None:
    """Run the `resft` stage's training in this process."""
    train_resft(workspace.settings.resft, job)
