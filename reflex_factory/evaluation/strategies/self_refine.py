"""Implements Self-Refine turn by turn.

Each draft is criticised before it is acted on, so that no write has to be redone.
"""

import re
from dataclasses import replace

from reflex_factory.episodes.transcript import transcript
from reflex_factory.models.protocol import Model, Request, ask
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.messages import Message

REVISIONS = 2


class SelfRefining:
    """Wraps a model so that it criticises and revises each reply before giving it."""

    def __init__(self, model: Model) -> None:
        self.name = model.name
        self._model = model

    async def reply(self, request: Request) -> Message:
        draft = await self._model.reply(request)
        for _ in range(REVISIONS):
            shown = transcript([draft])
            prompt = render_prompt(
                __file__,
                "criticise",
                tools=request.tools,
                transcript=transcript(request.messages),
                draft=shown,
            )
            feedback = await ask(self._model, prompt, request.sample)
            if not feedback or re.match(r"\W*OK\b", feedback, re.IGNORECASE):
                break
            note = Message(
                role="user",
                content=render_prompt(__file__, "revise", draft=shown, feedback=feedback),
            )
            draft = await self._model.reply(replace(request, messages=[*request.messages, note]))
            if transcript([draft]) == shown:
                break
        return draft
