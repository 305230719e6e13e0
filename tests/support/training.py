"""Runs the trainers in this process, on the tiny model."""

import asyncio
import json
from dataclasses import replace

from transformers import AutoTokenizer

from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.models.protocol import Request
from reflex_factory.models.token_model import Draw
from reflex_factory.schemas.messages import Message
from reflex_factory.training.examples import write_examples
from reflex_factory.training.fitting import Job
from reflex_factory.training.resft import train_resft


def chat_of(model):
    return ChatFormat(AutoTokenizer.from_pretrained(model), {})


def steps_in(folder):
    return json.loads((folder / "steps.json").read_text())


def train_on(rows, settings, folder, **options):
    """The loss at each update."""
    write_examples(rows, chat_of(settings.model), settings.max_length, folder)
    train_resft(settings, Job(folder, **options))
    return [step["loss"] for step in steps_in(folder)]


class Puppet:
    """A sampler that plays scripted agents, since random weights never earn a reward.

    By its seed, a turn is the reference agent's or an apology.
    """

    context_length = 4096

    def __init__(self, chat, cases):
        self.chat, self._cases = chat, cases
        self._requests = {}
        encode = chat.prompt_ids

        def remembering(messages, tools):
            prompt = encode(messages, tools)
            self._requests[tuple(prompt)] = Request(list(messages), tools)
            return prompt

        chat.prompt_ids = remembering

    def run(self, episodes):
        return asyncio.run(episodes)

    async def draw(self, prompt, seed):
        request = self._requests[tuple(prompt)]
        said = {each.content for each in request.messages}
        case = next((each for each in self._cases if each.task.instruction in said), None)
        turn = Message(role="assistant", content="Sorry." if case else "Call the tool again.")
        if case and seed % 4:
            turn = await ScriptedAgent(case).reply(request)
        before = self.chat.render(request.messages, request.tools, prompt=True)
        whole = self.chat.render([*request.messages, turn], request.tools, prompt=False)
        return Draw(self.chat.encode(whole[len(before) :].rstrip()), cut_off=False)


def with_puppet(trainer):
    source = trainer.source
    trainer.source = replace(source, sampler=Puppet(source.chat, source.lessons.cases))
    return trainer
