"""Keeps an episode as one growing token sequence, for trainers with no prompt per turn."""

from reflex_factory.models.protocol import Request
from reflex_factory.models.token_model import TokenModel
from reflex_factory.schemas.messages import Message


class OneSequence:
    """A model that appends every prompt and reply of an episode to `tokens`.

    Sampled tokens are never rendered again, so the trainer sees exactly what was sampled.
    """

    def __init__(self, model: TokenModel) -> None:
        self.name = model.name
        self._model = model
        self._messages_seen = 0
        self.tokens: list[int] = []
        # For each token, whether the model sampled it.
        self.sampled: list[bool] = []

    async def reply(self, request: Request) -> Message:
        given = self._new_prompt_tokens(request)
        message, draw = await self._model.continue_from(self.tokens + given, request)
        self.tokens += given + draw.tokens
        self.sampled += [False] * len(given) + [True] * len(draw.tokens)
        self._messages_seen = len(request.messages) + 1
        return message

    def _new_prompt_tokens(self, request: Request) -> list[int]:
        """Return the tokens of whatever the request has after the model's last turn."""
        chat = self._model.chat
        text = chat.render(request.messages, request.tools, prompt=True)
        if self.tokens:
            # A template may rewrite earlier turns, so the old text need not be a prefix of the new.
            # The number of end-of-turn tokens stays the same, so skip that many.
            before = chat.render(
                request.messages[: self._messages_seen], request.tools, prompt=False
            )
            ending = chat.tokenizer.decode(self.tokens[-1:])
            ending = ending if ending in before else chat.tokenizer.eos_token
            text = text.split(ending, before.count(ending))[-1]
        return chat.encode(text)
