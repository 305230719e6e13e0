"""An episode as one growing token sequence, for a trainer that cannot hold a prompt per turn."""

from reflex_factory.models.protocol import Request
from reflex_factory.models.token_model import TokenModel
from reflex_factory.schemas.messages import Message


class OneSequence:
    """Sampled tokens stay as they were, and only what follows a turn is rendered."""

    def __init__(self, model: TokenModel) -> None:
        self.name = model.name
        self._model = model
        self._messages = 0
        self.tokens: list[int] = []
        self.sampled: list[bool] = []

    async def reply(self, request: Request) -> Message:
        given = self._added(request)
        message, draw = await self._model.continue_from(self.tokens + given, request)
        self.tokens += given + draw.tokens
        self.sampled += [False] * len(given) + [True] * len(draw.tokens)
        self._messages = len(request.messages) + 1
        return message

    def _added(self, request: Request) -> list[int]:
        chat = self._model.chat
        text = chat.render(request.messages, request.tools, prompt=True)
        if self.tokens:
            # A template may rewrite earlier turns, but it ends as many of them.
            before = chat.render(request.messages[: self._messages], request.tools, prompt=False)
            ending = chat.tokenizer.decode(self.tokens[-1:])
            ending = ending if ending in before else chat.tokenizer.eos_token
            text = text.split(ending, before.count(ending))[-1]
        return chat.encode(text)
