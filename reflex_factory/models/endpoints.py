"""Models behind an API. Each `reply` is one try: retrying belongs to `throttle`."""

import asyncio
import os
import re
from abc import ABC, abstractmethod
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from reflex_factory.models.protocol import Request
from reflex_factory.models.throttle import OutageError
from reflex_factory.models.wire import parse_reply, rejected_call, wire_messages, wire_tools
from reflex_factory.schemas.errors import Cause, FactoryError, ModelUnavailableError
from reflex_factory.schemas.messages import Message, Usage
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.store.secrets import secret_values

# Under uvicorn's 5, so that no request is sent on a connection that the server is closing.
KEEP_ALIVE_SECONDS = 4
# How Groq, Gemini, Ollama, llama.cpp and Bedrock say that the model wrote a call that is no call.
BAD_CALL = re.compile(
    r"tool_use_failed|failed_generation|malformed_function_call|error parsing tool call"
    r"|failed to parse tool call|invalid sequence as part of tooluse",
    re.IGNORECASE,
)
TOO_LONG = re.compile(
    r"context[ _](length|window|size)|prompt is too long|too many (input )?tokens", re.IGNORECASE
)


def api_key(settings: ModelSettings) -> str | None:
    """The role's key. None leaves the search to the provider, or means that no key is needed."""
    variable = settings.api_key_env
    if variable is None and settings.name.startswith("openai/"):
        if settings.api_base:
            return os.environ.get("OPENAI_API_KEY", "").strip() or None
        variable = "OPENAI_API_KEY"
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise FactoryError(
            f"{settings.name} needs a key in {variable}. Export it, or put it in .env."
        )
    if not (key.isascii() and key.isprintable()):
        raise FactoryError(f"{variable} holds a character that no key has. Paste it again.")
    return key


class Endpoint(ABC):
    def __init__(self, settings: ModelSettings) -> None:
        self.name = settings.name
        self._settings = settings
        self._key = api_key(settings)

    @abstractmethod
    async def _complete(self, body: dict[str, Any]) -> Any: ...

    @abstractmethod
    async def close(self) -> None: ...

    async def reply(self, request: Request) -> Message:
        settings = self._settings
        body = {
            "model": self.name.removeprefix("openai/"),
            "messages": wire_messages(request.messages, reasoning=settings.send_reasoning),
            "tools": wire_tools(request.tools) or None,
            "temperature": settings.temperature,
            "top_p": settings.top_p,
            "max_tokens": settings.max_tokens,
        }
        body = {key: value for key, value in body.items() if value is not None}
        try:
            async with asyncio.timeout(settings.timeout):
                completion = await self._complete(body | settings.extra_body)
            if not completion.get("choices"):
                raise ValueError(f"a reply with no choice: {completion}")
            choice = completion["choices"][0]
            # The server gave up, so what it sent so far is not the model's turn.
            ending = choice.get("finish_reason")
            if BAD_CALL.search(f"{ending} {choice.get('native_finish_reason')}"):
                return rejected_call(str(choice.get("message", {}).get("content") or ending))
            if ending in ("error", "abort"):
                raise ValueError(f"a reply that ended with {ending}")
            reply = parse_reply(choice["message"], request.tools, cut_off=ending == "length")
            return reply.model_copy(update={"usage": _usage(completion.get("usage"))})
        except Exception as error:  # A dead connection and a malformed body are both outages.
            said = self._without_keys(_said(error))
            if BAD_CALL.search(said):
                return rejected_call(said.replace('\\"', '"'))
            raise self._explained(error, said) from None

    def _without_keys(self, text: str) -> str:
        """Servers quote the key that they were sent, and LiteLLM finds keys by itself."""
        for key in filter(None, (self._key, *secret_values())):
            text = text.replace(key, "[key]")
        return text

    def _explained(self, error: Exception, said: str) -> Exception:
        status, where = getattr(error, "status_code", None), self._settings.where
        too_long, said = status == 413 or TOO_LONG.search(said), said[:300]
        if status in (401, 403):
            variable = self._settings.api_key_env or (
                "OPENAI_API_KEY" if self.name.startswith("openai/") else "the provider's variable"
            )
            return FactoryError(f"{where} refused the key ({status}). Check {variable}.")
        if status == 404:
            return FactoryError(
                f"{where} was not found (404). Check the model's name, and that api_base "
                f"ends as the server expects (often /v1). It said: {said}"
            )
        if status in (301, 302, 307, 308):
            return FactoryError(f"{where} redirects ({status}). Set api_base to the final address.")
        if status in (400, 413, 422):
            cause: Cause = "context exceeded" if too_long else "request refused"
            return ModelUnavailableError(f"{where}: {said}", cause)
        return OutageError(
            f"{where}: {said}",
            refused=status == 429,
            overloaded=status in (408, 503, 504, 529) or isinstance(error, TimeoutError),
            wait=_retry_after(error),
        )


def _said(error: Exception) -> str:
    # An SDK's own text leaves out a body that is not in OpenAI's shape.
    if body := getattr(error, "body", None):
        return f"{getattr(error, 'status_code', None)} {body}"
    return str(error) or type(error).__name__


def _usage(reported: Any) -> Usage | None:
    if not isinstance(reported, dict):
        return None
    prompt, completion = reported.get("prompt_tokens"), reported.get("completion_tokens")
    whole = type(prompt) is int and type(completion) is int
    return Usage(prompt_tokens=prompt or 0, completion_tokens=completion or 0) if whole else None


def _retry_after(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", error), "headers", None
    )
    value = (headers or {}).get("retry-after", "")
    try:
        return max(0.0, float(value))
    except ValueError:
        try:
            return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
        except (TypeError, ValueError):
            return None


class OpenAIEndpoint(Endpoint):
    def __init__(self, settings: ModelSettings) -> None:
        import httpx2
        import openai

        super().__init__(settings)
        url = urlsplit(settings.api_base or "")
        limits = httpx2.Limits(max_connections=None, keepalive_expiry=KEEP_ALIVE_SECONDS)
        self._client = openai.AsyncOpenAI(
            base_url=url._replace(query="").geturl() or None,
            default_query=dict(parse_qsl(url.query)),
            api_key=self._key or "unused",
            max_retries=0,
            timeout=None,
            http_client=openai.DefaultAioHttpClient(limits=limits, follow_redirects=False),
        )

    async def _complete(self, body: dict[str, Any]) -> Any:
        if self._client.base_url.host == "api.openai.com":
            # OpenAI's reasoning models refuse the older name, which other servers still expect.
            body["max_completion_tokens"] = body.pop("max_tokens")
        # `post` skips the SDK's typed transforms, which cost more than the request does.
        return await self._client.post("/chat/completions", body=body, cast_to=object)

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

    async def _complete(self, body: dict[str, Any]) -> Any:
        reply = await self._litellm.acompletion(
            api_base=self._settings.api_base,
            api_key=self._key,
            timeout=self._settings.timeout,
            max_retries=0,
            **body,
        )
        return reply.model_dump()

    async def close(self) -> None:
        await self._litellm.close_litellm_async_clients()


def open_endpoint(settings: ModelSettings) -> Endpoint:
    return (OpenAIEndpoint if settings.name.startswith("openai/") else LiteLLMEndpoint)(settings)
