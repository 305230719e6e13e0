"""The ORPO trainer on a tiny model."""

import math
from collections import Counter
from dataclasses import replace
from itertools import chain
from types import SimpleNamespace

import pytest
import torch
from datasets import Dataset
from safetensors.torch import load_file
from transformers import TrainerCallback
from trl import GRPOTrainer

from reflex_factory.models.embedded.weights import load_weights
from reflex_factory.models.one_sequence import OneSequence
from reflex_factory.models.token_model import TokenModel
from reflex_factory.reflection.skills.guidance import note_context, skill_context
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Skill, Step, Trajectory, Trigger
from reflex_factory.schemas.training_settings import OrpoSettings, ResftSettings
from reflex_factory.store.shards import read_shard
from reflex_factory.training.fitting import Job, fit
from reflex_factory.training.lessons import Lessons
from reflex_factory.training.orpo import grpo_config, orpo_trainer
from reflex_factory.training.orpo_log import FIGURES
from reflex_factory.training.samplers import VllmSampler
from reflex_factory.training.tokens import IGNORED, joined
from tests.support.cases import case_of, case_set, wait
from tests.support.training import Puppet, chat_of, steps_in, train_on, with_puppet
from tests.training.test_training import rows  # noqa: F401

RETRY = Skill(
    id="retry",
    env_id="helpdesk",
    trigger=Trigger(tool="get_ticket", cue="not_run"),
    families=["unavailable"],
    diagnosis="get_ticket was turned away.",
    recovery="retry",
    steps=[Step(say="Call get_ticket again now.", tool="get_ticket")],
    reversible=True,
    partial_effect=False,
    analyzer="test",
    pair_ids=[],
)


@pytest.fixture(scope="module")
def starts(tmp_path_factory, tiny_model, rows):  # noqa: F811
    folder = tmp_path_factory.mktemp("resft")
    train_on(rows, ResftSettings(model=str(tiny_model), learning_rate=0.01), folder)
    return {"lora": folder / "checkpoint", "full": tiny_model}


def lessons(placement="latest"):
    faulted = case_of("subject", "transient", "unavailable")
    asks_more = faulted.task.model_copy(update={"follow_ups": ["Please say that again."]})
    cases = [replace(case, task=asks_more) for case in (case_of("subject"), faulted)]
    skills = {"helpdesk": skill_context([RETRY], faulted.definition, placement)}
    return Lessons(cases, skills, placement)


def settings_of(**changes):
    small = {"steps": 2, "tasks_per_step": 2, "group_size": 4, "batch_size": 2, "max_tokens": 6}
    paper = {"advantages": "group", "from_fault": False}
    return OrpoSettings(**small | paper | {"learning_rate": 0.01, "temperature": 0.8} | changes)


def puppet_trainer(start, folder, placement="latest", seed=0, **changes):
    job = Job(folder, seed, save_minutes=0)
    return with_puppet(orpo_trainer(start, lessons(placement), settings_of(**changes), job))


def trained(trainer):
    folder = trainer._rollout_folder.parent
    fit(trainer, Job(folder, save_minutes=0), "orpo", FIGURES)
    return steps_in(folder)


def sampled(trainer, step=0):
    return list(chain(*trainer.source.sample(step, 0, 1)[0]))


class Gradients(TrainerCallback):
    def __init__(self):
        self.seen = []

    def on_pre_optimizer_step(self, args, state, control, model, **unused):
        learning = [each for each in model.parameters() if each.grad is not None]
        self.seen.append(torch.cat([each.grad.flatten() for each in learning]))


@pytest.mark.slow
@pytest.mark.parametrize("method, share_prefix", [("lora", True), ("full", True), ("lora", False)])
def test_without_opd_the_gradients_are_those_of_trls_grpo(tmp_path, starts, method, share_prefix):
    options = {
        "opd_weight": 0,
        "kl_weight": 0.5,
        "updates_per_step": 2,
        "share_prefix": share_prefix,
    }
    # With this seed, the first step's groups have a signal.
    ours = puppet_trainer(starts[method], tmp_path / "ours", seed=1, **options)

    def rollout_func(prompts, trainer):
        rollouts = sampled(ours, trainer.state.global_step // 2)
        examples = [example for each in rollouts for example in joined(each.turns)]
        assert len(examples) == len(rollouts) == len(prompts)
        return {
            "prompt_ids": [each.input_ids[:1] for each in examples],
            "completion_ids": [each.input_ids[1:] for each in examples],
            "env_mask": [[int(label != IGNORED) for label in each.labels[1:]] for each in examples],
            "logprobs": None,
            "earned": [each.reward for each in rollouts],
        }

    config = grpo_config(settings_of(**options), Job(tmp_path / "theirs"))
    config.loss_type, config.use_bias_correction_kl = "grpo", False
    model, tokenizer = load_weights(str(starts[method]), torch.float32, merge=False)
    theirs = GRPOTrainer(
        model,
        lambda earned, **unused: earned,
        config,
        Dataset.from_dict({"prompt": [""] * 4}),
        processing_class=tokenizer,
        rollout_func=rollout_func,
    )
    gradients, losses = [], []
    for trainer in (theirs, ours):
        # Adam would blow rounding noise up to the size of a real update.
        trainer.args.optim, trainer.args.learning_rate = "sgd", 0.3
        trainer.add_callback(watcher := Gradients())
        trainer.train()
        gradients.append(watcher.seen)
        losses.append([each["loss"] for each in trainer.state.log_history if "loss" in each])
    assert len(gradients[0]) == 4
    assert theirs.state.log_history[1]["kl"] > 1e-3
    assert theirs.state.log_history[0]["clip_ratio/region_mean"] > 0
    # TRL divides advantages by std + 1e-4, where the method has 1e-6.
    assert losses[1] == pytest.approx(losses[0], rel=1e-3, abs=2e-4)
    for expected, actual in zip(*gradients, strict=True):
        assert (actual - expected).norm() < 3e-3 * expected.norm()


@pytest.mark.parametrize("placement", ["system", "latest"])
def test_teacher_and_student_score_the_same_token_ids(tmp_path, starts, placement):
    trainer = puppet_trainer(starts["lora"], tmp_path, placement)
    rollouts, decode = sampled(trainer), trainer.processing_class.decode
    batch = trainer._micro_batch(rollouts, torch.ones(8), torch.ones(8))

    def labelled(examples):
        return torch.tensor(
            [label for each in examples for label in each.labels if label != IGNORED]
        )

    assert torch.equal(labelled(batch.teacher), labelled(batch.student)[batch.taught_S])
    assert all("get_ticket again" in decode(each.input_ids) for each in batch.teacher)
    assert not any("get_ticket again" in decode(each.input_ids) for each in batch.student)
    assert batch.taught_S.any() and bool(batch.taught_S.all()) is (placement == "system")

    # Each turn alone, on a plain model with the adapter merged in.
    plain, _ = load_weights(str(starts["lora"]), torch.float32)
    expected = []
    for turn in filter(None, chain(*(each.taught for each in rollouts))):
        logits = plain(torch.tensor([turn.prompt + turn.reply])).logits[
            0, len(turn.prompt) - 1 : -1
        ]
        expected.append((logits / 0.8).log_softmax(-1)[range(len(turn.reply)), turn.reply])
    teacher = trainer._teacher(batch)
    torch.testing.assert_close(teacher[batch.taught_S], torch.cat(expected), atol=1e-3, rtol=0)
    assert not teacher.requires_grad


def test_groups_are_mixed_and_only_the_models_tokens_are_trained(tmp_path, starts):
    trainer = puppet_trainer(starts["lora"], tmp_path, faulted_share=0.25)
    rollouts, decode = sampled(trainer), trainer.processing_class.decode
    assert [each.faulted for each in rollouts] == [False, False, False, True] * 2
    longest = max(rollouts, key=lambda each: len(each.turns))
    [example] = joined(longest.turns)
    text = decode([label for label in example.labels if label != IGNORED])
    assert "say that again" in decode(example.input_ids)
    assert text.count("<|end|>") == len(longest.turns) > 2
    assert not any(mark in text for mark in ("<|user|>", "<|tool|>", "say that again"))


def test_a_faulted_rollout_can_start_at_its_fault(tmp_path, starts):
    trainer = puppet_trainer(starts["lora"], tmp_path, from_fault=True)
    for rollout in sampled(trainer):
        first_prompt = trainer.processing_class.decode(rollout.turns[0].prompt)
        assert ("<|tool|>" in first_prompt) is rollout.faulted


@pytest.mark.slow
def test_replayed_rows_are_learnt_where_rewards_give_no_signal(tmp_path, starts, rows):  # noqa: F811
    settings = settings_of(opd_weight=0, kl_weight=0, steps=3)
    replaying = replace(lessons(), replayed=[rows[:2]])
    steps = trained(orpo_trainer(starts["lora"], replaying, settings, Job(tmp_path)))
    assert [step["groups_without_signal"] for step in steps] == [1] * 3
    assert 0 < steps[-1]["loss"] < steps[0]["loss"]


@pytest.mark.slow
def test_the_engine_samples_from_the_current_weights_and_its_ids_are_kept(tmp_path, starts):
    settings = settings_of(temperature=1e-4, max_tokens=12, steps=1, opd_weight=1, gate=False)
    trainer = orpo_trainer(starts["lora"], lessons("system"), settings, Job(tmp_path))
    before = sampled(trainer)[0].turns[0]
    with torch.no_grad():
        for name, weight in trainer.model.named_parameters():
            weight += 0.3 * ("lora_B.default" in name) * torch.randn_like(weight)
    after = sampled(trainer)[0].turns[0]
    assert after.prompt == before.prompt and after.reply != before.reply
    assert trainer._log_probs(trainer.model, joined([after])).min() > -0.01
    # Random tokens do not survive a trip through text, and training must not take one.
    chat = trainer.source.chat
    assert chat.encode(chat.tokenizer.decode(after.reply)) != after.reply


@pytest.mark.slow
def test_equal_rewards_give_no_nan_and_opd_alone_moves_the_weights(tmp_path, starts):
    def weights_after(name, **changes):
        job = Job(tmp_path / name)
        steps = trained(
            orpo_trainer(starts["lora"], lessons("system"), settings_of(**changes), job)
        )
        assert [(step["groups_without_signal"], step["reward_clean"]) for step in steps] == [
            (1, 0)
        ] * 2
        assert all(math.isfinite(step["loss"]) for step in steps)
        return load_file(job.folder / "checkpoint/adapter_model.safetensors")

    start = load_file(starts["lora"] / "adapter_model.safetensors")
    torch.testing.assert_close(weights_after("off", opd_weight=0), start, atol=0, rtol=0)
    moved = weights_after("on")
    assert all(
        each.isfinite().all() and not each.equal(start[name]) for name, each in moved.items()
    )


@pytest.mark.parametrize(
    "algorithm, faulted, taught, kl",
    [
        ("orpo", True, True, True),
        ("seed", True, True, True),
        ("noisy", True, False, True),
        ("grpo", False, False, True),
        ("dapo", False, False, False),
        ("reinforce++", False, False, True),
    ],
)
def test_each_algorithm_trains_with_its_own_parts(tmp_path, starts, algorithm, faulted, taught, kl):
    trainer = puppet_trainer(starts["lora"], tmp_path, algorithm=algorithm, steps=1)
    [step] = trained(trainer)
    present = [step[name] is not None for name in ("reward_faulted", "gate", "kl")]
    assert present == [faulted, taught, kl]
    assert len(read_shard(tmp_path / "rollouts/00001.parquet", Trajectory)) == step["rollouts"]
    prompts = [turn.prompt for each in sampled(trainer) for turn in each.taught if turn]
    shown = "".join(map(trainer.processing_class.decode, prompts))
    assert ("Call the tool again." in shown) is (algorithm == "seed")
    assert ("Call get_ticket again" in shown) is (algorithm == "orpo")


@pytest.mark.slow
def test_dapo_draws_again_while_a_group_has_no_signal(tmp_path, starts):
    settings = settings_of(algorithm="dapo", steps=1)
    [step] = trained(orpo_trainer(starts["lora"], lessons(), settings, Job(tmp_path)))
    assert (step["rollouts"], step["loss"]) == (4 * 8, 0)


class Kill(TrainerCallback):
    def on_step_begin(self, args, state, control, **unused):
        if state.global_step == 5:
            raise KeyboardInterrupt


@pytest.mark.slow
@pytest.mark.parametrize("method", ["lora", "full"])
def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, starts, method, capsys):
    options = {"steps": 3, "updates_per_step": 2, "gradient_checkpointing": method == "full"}
    whole = trained(puppet_trainer(starts[method], tmp_path / "whole", **options))
    stopped = puppet_trainer(starts[method], tmp_path / "stopped", **options)
    stopped.add_callback(Kill())
    with pytest.raises(KeyboardInterrupt):
        trained(stopped)
    # As if the kill had come while the newest save was being written.
    (tmp_path / "stopped/saves/checkpoint-4/whole").unlink()
    assert trained(puppet_trainer(starts[method], tmp_path / "stopped", **options)) == whole
    assert "resuming after update 2" in capsys.readouterr().out
    [first], [second] = (
        tmp_path.glob(f"{name}/checkpoint/*.safetensors") for name in ("whole", "stopped")
    )
    torch.testing.assert_close(load_file(second), load_file(first), atol=0, rtol=0)


def test_every_task_and_variant_has_its_turn():
    cases = case_set("helpdesk").split("rl")
    course = Lessons(cases, {"helpdesk": note_context("", "system")}, "system")
    groups = [course.group(number, 8, 0.25, 0) for number in range(3 * len(course.tasks))]
    assert Counter(group[-1].variant.id for group in groups) == {
        case.variant.id: 1 for case in cases if case.variant.strike
    }
    assert {sum(bool(case.variant.strike) for case in group) for group in groups} == {2}


def test_vllm_is_asked_in_rounds_with_fresh_weights(tmp_path, starts):
    trainer = puppet_trainer(starts["lora"], tmp_path)
    encode, calls = trainer.source.chat.encode, []

    def generate(prompts, images, num_generations):
        calls.append(len(prompts))
        ends = ["<|end|>"] * (len(prompts) - 1) + [""]
        return prompts, [encode(f"Hello{end}") for end in ends], None, None, None

    engine = SimpleNamespace(generate=generate, sync_weights=lambda: calls.append("sync"))
    trainer.source = replace(
        trainer.source, sampler=VllmSampler(engine, trainer.eos_token_ids, 4096)
    )
    outcomes = Counter(each.trajectory.outcome for each in sampled(trainer))
    assert (calls, outcomes) == (["sync", 8, 7], {"answered": 6, "cut_off": 2})


@pytest.mark.parametrize(
    "changes, complaint",
    [({"rollouts": "vllm"}, "not installed"), ({"max_length": 20}, "Raise orpo.max_length")],
)
def test_what_cannot_work_is_named(tmp_path, starts, changes, complaint):
    with pytest.raises(FactoryError, match=complaint):
        sampled(orpo_trainer(starts["lora"], lessons(), settings_of(**changes), Job(tmp_path)))


def test_an_episode_for_verl_is_one_sequence_with_only_its_turns_marked(tiny_model):
    chat, case = chat_of(tiny_model), lessons().cases[1]
    puppet = Puppet(chat, [case])
    render = chat.render

    def remembering(messages, tools, prompt):
        text = render(messages, tools, prompt=prompt)
        puppet._requests[tuple(chat.encode(text))] = SimpleNamespace(messages=messages, tools=tools)
        return text

    chat.render = remembering
    # Whether the puppet retries depends on the seed and the tokens.
    episodes = (OneSequence(TokenModel("verl", chat, puppet, seed)) for seed in range(20))
    episode, run = next((each, run) for each in episodes if (run := wait(case.run(each))).success)
    whole = render(run.messages, case.definition.tools, prompt=False)
    assert chat.tokenizer.decode(episode.tokens) == whole.rstrip()
    own = chat.tokenizer.decode(
        [token for token, own in zip(episode.tokens, episode.sampled, strict=True) if own]
    )
    assert own.count("<|end|>") == sum(each.role == "assistant" for each in run.messages) > 2
    assert "<|tool|>" not in own
