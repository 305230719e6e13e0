"""Models behind an API: the openai SDK for compatible servers, LiteLLM for other providers.

Both SDKs have their own retries turned off. The one retry loop is here.
"""

import asyncio
import os
import random
from abc import ABC, abstractmethod
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from reflex_factory.models.protocol import Request
from reflex_factory.models.wire import parse_reply, wire_messages, wire_tools
from reflex_factory.schemas.errors import FactoryError, ModelUnavailableError
from reflex_factory.schemas.messages import Message, Usage
from reflex_factory.schemas.model_settings import ModelSettings

LONGEST_WAIT = 120.0


def api_key(settings: ModelSettings) -> str | None:
    """The role's key. None leaves the search to the provider, or means that no key is needed."""
    variable = settings.api_key_env
    if variable is None and settings.name.startswith("openai/"):
        if settings.api_base:
            return os.environ.get("OPENAI_API_KEY") or None
        variable = "OPENAI_API_KEY"
    if variable and not os.environ.get(variable):
        raise FactoryError(
            f"{settings.name} needs a key in {variable}. Export it, or put it in .env."
        )
    return os.environ[variable].strip() if variable else None


class Endpoint(ABC):
    def __init__(self, settings: ModelSettings) -> None:
        self.name = settings.name
        self._settings = settings
        self._key = api_key(settings)
        self._slots = asyncio.Semaphore(settings.concurrency)

    @abstractmethod
    async def _complete(self, body: dict[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    async def close(self) -> None: ...

    async def reply(self, request: Request) -> Message:
        settings = self._settings
        body = {
            "messages": wire_messages(request.messages, reasoning=settings.send_reasoning),
            "tools": wire_tools(request.tools) or None,
            "temperature": settings.temperature,
            "top_p": settings.top_p,
            "max_tokens": settings.max_tokens,
        }
        body = {key: value for key, value in body.items() if value is not None}
        attempt = 0
        while True:
            try:
                async with self._slots, asyncio.timeout(settings.timeout):
                    completion = await self._complete(body)
                choice = completion["choices"][0]
                cut_off = choice.get("finish_reason") == "length"
                reply = parse_reply(choice["message"], request.tools, cut_off=cut_off)
                return reply.model_copy(update={"usage": _usage(completion.get("usage"))})
            except Exception as error:  # A dead connection and a malformed body are both outages.
                self._raise_if_final(error, out_of_tries=attempt == settings.retries)
                backoff = 2**attempt * random.uniform(0.5, 1)
                asked = _retry_after(error)
                await asyncio.sleep(min(backoff if asked is None else asked, LONGEST_WAIT))
            attempt += 1

    def _raise_if_final(self, error: Exception, *, out_of_tries: bool) -> None:
        status = getattr(error, "status_code", None)
        where = (
            f"{self.name} at {self._settings.api_base}" if self._settings.api_base else self.name
        )
        # The SDK's own text leaves out a body that is not in OpenAI's shape.
        said = (
            f"{status} {body}"
            if (body := getattr(error, "body", None))
            else str(error) or type(error).__name__
        )
        said = (said.replace(self._key, "[key]") if self._key else said)[:300]
        if status in (401, 403):
            variable = self._settings.api_key_env or "the provider's usual variable"
            raise FactoryError(f"{where} refused the key ({status}). Check {variable}.") from None
        if status == 404:
            raise FactoryError(
                f"{where} was not found (404). Check the model's name, and that api_base "
                f"ends as the server expects (often /v1). It said: {said}"
            ) from None
        if out_of_tries or status in (400, 413, 422):
            raise ModelUnavailableError(f"{where}: {said}") from None


def _usage(reported: Any) -> Usage | None:
    counts = (
        {name: reported.get(name) for name in Usage.model_fields}
        if isinstance(reported, dict)
        else {}
    )
    return (
        Usage.model_validate(counts)
        if counts and all(type(each) is int for each in counts.values())
        else None
    )


def _retry_after(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", {}
    )
    value = headers.get("retry-after", "")
    try:
        return max(0.0, float(value))
    except ValueError:
        try:
            return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
        except (TypeError, ValueError):
            return None


class OpenAIEndpoint(Endpoint):
    def __init__(self, settings: ModelSettings) -> None:
        import openai

        super().__init__(settings)
        self._client = openai.AsyncOpenAI(
            base_url=settings.api_base,
            api_key=self._key or "unused",
            max_retries=0,
            timeout=settings.timeout,
        )

    async def _complete(self, body: dict[str, Any]) -> dict[str, Any]:
        body = {"model": self.name.removeprefix("openai/"), **body, **self._settings.extra_body}
        if self._client.base_url.host == "api.openai.com":
            # OpenAI's reasoning models refuse the older name, which other servers still expect.
            body["max_completion_tokens"] = body.pop("max_tokens")
        # `post` skips the SDK's typed transforms, which cost more than the request does.
        reply: Any = await self._client.post("/chat/completions", body=body, cast_to=object)
        return dict(reply)

    async def close(self) -> None:
        await self._client.close()


class LiteLLMEndpoint(Endpoint):
    def __init__(self, settings: ModelSettings) -> None:
        # Otherwise the import downloads a price list.
        os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        import litellm

        super().__init__(settings)
        litellm.suppress_debug_info = True
        self._litellm: Any = litellm
        try:
            self._litellm.get_llm_provider(self.name)
        except self._litellm.BadRequestError:
            raise FactoryError(
                f"{self.name} names no provider. Write openai/{self.name} for an OpenAI-compatible "
                f"server, local/{self.name} for the embedded engine, or a LiteLLM name."
            ) from None

    async def _complete(self, body: dict[str, Any]) -> dict[str, Any]:
        reply = await self._litellm.acompletion(
            model=self.name,
            api_base=self._settings.api_base,
            api_key=self._key,
            timeout=self._settings.timeout,
            max_retries=0,
            **body | self._settings.extra_body,
        )
        return dict(reply.model_dump())

    async def close(self) -> None:
        await self._litellm.close_litellm_async_clients()
