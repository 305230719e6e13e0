"""Runs our agent loop as one of verl's. Only verl imports this, through agent_loop.yaml."""

import os
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from verl.experimental.agent_loop.agent_loop import AgentLoopBase, AgentLoopOutput

from reflex_factory.envs.folders import load_definition
from reflex_factory.envs.source import Source
from reflex_factory.episodes.case import Case
from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.models.one_sequence import OneSequence
from reflex_factory.models.token_model import Draw, TokenModel
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Task, Variant
from reflex_factory.schemas.settings import Settings
from reflex_factory.store.versions import check_version
from reflex_factory.verdicts.readers.opening import open_reader
from reflex_factory.verdicts.readers.protocol import Reader
from reflex_factory.verdicts.rewards import reward


@cache
def _definition(env_id: str) -> Source:
    """Load an environment from the export's folder, once in each process."""
    if "REFLEX_ENVIRONMENTS" not in os.environ:
        raise FactoryError("Set REFLEX_ENVIRONMENTS to the export's environments/ folder.")
    return load_definition(Path(os.environ["REFLEX_ENVIRONMENTS"]) / env_id)


@cache
def _reader() -> Reader:
    """Return the encoder, or the reader that REFLEX_READER names: an export has no params.yaml."""
    return open_reader(Settings())


class _ServerSampler:
    """Samples one episode's turns from verl's server, and keeps their log-probabilities."""

    def __init__(self, server: Any, parameters: dict[str, Any], context_length: int) -> None:
        self.context_length = context_length
        self.log_probs: list[float] = []
        self._server = server
        self._parameters = parameters
        # verl sends the turns of one id to the server that has their prefix cached.
        self._id = uuid4().hex

    async def draw(self, prompt: list[int], seed: int) -> Draw:
        output = await self._server.generate(
            request_id=self._id, prompt_ids=prompt, sampling_params=dict(self._parameters)
        )
        room = self.context_length - len(prompt)
        self.log_probs += (output.log_probs or [])[:room]
        return Draw(list(output.token_ids[:room]), cut_off=len(output.token_ids) >= room)


class ReflexAgentLoop(AgentLoopBase):  # type: ignore[misc]
    """Plays one exported task under its faults, and gives verl the tokens and the reward."""

    async def run(self, sampling_params: dict[str, Any], **columns: Any) -> Any:
        info = columns["extra_info"]
        check_version("This export", info.get("format_version"))
        task = Task.model_validate_json(info["task"])
        variant = Variant.model_validate_json(info["variant"])
        case = Case(_definition(task.env_id), task, variant, int(info["max_calls"]), _reader())
        options = {"chat_template_kwargs": dict(self.apply_chat_template_kwargs)}
        chat = ChatFormat(self.tokenizer, options)
        start = len(chat.prompt_ids(case.opening(), case.tools))
        limits = self.rollout_config
        if start > limits.prompt_length:
            raise FactoryError(
                f"{task.id} opens with {start} tokens. Raise data.max_prompt_length."
            )
        sampler = _ServerSampler(
            self.server_manager, sampling_params, start + limits.response_length
        )
        episode = OneSequence(TokenModel("verl", chat, sampler, seed=0))
        run = await case.run(episode)
        mask, drawn = episode.sampled[start:], iter(sampler.log_probs)
        return AgentLoopOutput(
            prompt_ids=episode.tokens[:start],
            response_ids=episode.tokens[start:],
            response_mask=list(map(int, mask)),
            response_logprobs=[next(drawn) if sampled else 0.0 for sampled in mask]
            if sampler.log_probs
            else None,
            reward_score=reward(run.verdict),
            num_turns=len(run.messages),
            metrics={},
            extra_fields={"turn_scores": [], "tool_rewards": []},
        )
