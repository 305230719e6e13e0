"""Holds one process's model calls to the run's budget and to each endpoint's rate limits."""

import asyncio
import json
from collections.abc import Awaitable, Callable

from reflex_factory.models.cost import dollars, price_of
from reflex_factory.models.ledger import Ledger
from reflex_factory.models.protocol import Request
from reflex_factory.models.wire import wire_messages, wire_tools
from reflex_factory.schemas.errors import BudgetSpentError, FactoryError
from reflex_factory.schemas.messages import Message, ToolSpec, Usage
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.schemas.run_settings import Budget

CHARACTERS_PER_TOKEN = 3.5


def guessed_tokens(messages: list[Message], tools: list[ToolSpec]) -> int:
    """Estimate how many tokens a prompt has from its length in characters."""
    return round(
        len(json.dumps([wire_messages(messages), wire_tools(tools)])) / CHARACTERS_PER_TOKEN
    )


class Allowance:
    """Lets a call through once the budget and the rate limits allow it, and charges for it."""

    def __init__(self, ledger: Ledger, budget: Budget) -> None:
        self.ledger = ledger
        self._budget = budget
        self._in_flight = 0

    def binds(self, settings: ModelSettings) -> bool:
        """Return whether any budget or rate limit applies to this model."""
        return bool(
            self._budget != Budget() or settings.requests_per_minute or settings.tokens_per_minute
        )

    async def _budget_error(self, refusal: str) -> BudgetSpentError:
        """Return the error for a spent budget, once the calls in flight have finished.

        Raising it cancels everything, which would lose replies that are already paid for.
        """
        while self._in_flight:
            await asyncio.sleep(0.05)
        return BudgetSpentError(
            f"Stopped: {refusal}. Nothing is lost; the next run goes on from here."
        )

    async def call(
        self, settings: ModelSettings, request: Request, send: Callable[[], Awaitable[Message]]
    ) -> Message:
        """Wait for the rate limits, call `send`, and charge its reply to the budget.

        Raises BudgetSpentError without sending if the budget is used up.
        """
        price = price_of(settings)
        if self._budget.dollars is not None and price is None and not settings.embedded:
            raise FactoryError(
                f"budget.dollars needs a price for {settings.name}. Set its `price`, to [0, 0] "
                "if it is free."
            )
        endpoint = f"{settings.name} {settings.api_base}"
        seconds_per_token = 60 / settings.tokens_per_minute if settings.tokens_per_minute else 0.0
        guess = guessed_tokens(request.messages, request.tools) if seconds_per_token else 0
        if seconds_per_token or settings.requests_per_minute:
            seconds_per_request = (
                60 / settings.requests_per_minute if settings.requests_per_minute else 0.0
            )
            booked = {"requests": seconds_per_request, "tokens": guess * seconds_per_token}
            await asyncio.sleep(await self.ledger.wait_for(endpoint, booked))
        self._in_flight += 1
        try:
            if (refusal := await self.ledger.refusal()) is None:
                reply = await send()
                usage = reply.usage or Usage(
                    prompt_tokens=guessed_tokens(request.messages, request.tools),
                    completion_tokens=guessed_tokens([reply], []),
                )
                tokens = usage.prompt_tokens + usage.completion_tokens
                cost = dollars(usage, price) if price else 0.0
                await self.ledger.settle(
                    endpoint, tokens, cost, (tokens - guess) * seconds_per_token
                )
                return reply
        finally:
            self._in_flight -= 1
        raise await self._budget_error(refusal)
