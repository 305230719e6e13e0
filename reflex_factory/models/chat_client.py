"""Posts chat requests to an OpenAI-compatible server.

It uses aiohttp directly, because OpenAI's SDK would take a third of the `sample` stage's CPU time.
"""

import json
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import to_json

from reflex_factory.models.credentials import custom_headers

OPENAI = "https://api.openai.com/v1"
# Under uvicorn's 5, so that no request is sent on a connection that the server is closing.
KEEP_ALIVE_SECONDS = 4


class StatusError(Exception):
    """The server answered with an error status. The attributes match those of LiteLLM's errors."""

    def __init__(self, status: int, headers: Mapping[str, str], text: str) -> None:
        super().__init__(f"{status} with no message")
        self.status_code, self.headers = status, headers
        try:
            self.body = json.loads(text)["error"]
        except (ValueError, KeyError, TypeError):
            self.body = text.strip()


def _account_headers() -> dict[str, str]:
    """Return the headers that OpenAI's SDK makes of its variables. A custom one may be a key."""
    headers = {
        "openai-organization": os.environ.get("OPENAI_ORG_ID"),
        "openai-project": os.environ.get("OPENAI_PROJECT_ID"),
    } | {name.lower(): value for name, value in custom_headers().items()}
    return {name: value for name, value in headers.items() if value}


class ChatClient:
    """A connection to one server. `with_account` also sends the user's OpenAI account headers."""

    def __init__(self, base: str | None, key: str, *, with_account: bool) -> None:
        url = urlsplit(base or os.environ.get("OPENAI_BASE_URL") or OPENAI)
        self.host, self._is_secure = url.hostname, url.scheme == "https"
        self._url = url._replace(path=f"{url.path.rstrip('/')}/chat/completions").geturl()
        self._headers = {
            "accept": "application/json",
            "content-type": "application/json",
            "authorization": f"Bearer {key}",
        } | (_account_headers() if with_account else {})
        if url.username:
            del self._headers["authorization"]
        # aiohttp's `trust_env` would look this up, on a thread, for every request.
        proxies = {} if proxy_bypass(url.netloc.rpartition("@")[2]) else getproxies()
        proxy = proxies.get(url.scheme) or proxies.get("all")
        self._proxy = proxy if not proxy or "://" in proxy else f"http://{proxy}"

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        import httpx2

        connector = aiohttp.TCPConnector(
            limit=0,
            keepalive_timeout=KEEP_ALIVE_SECONDS,
            ssl=httpx2.create_ssl_context() if self._is_secure else True,
        )
        return aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout())

    async def complete(self, body: dict[str, Any]) -> Any:
        """Post one chat request and return the parsed JSON of the response."""
        try:
            async with self._session.post(
                self._url,
                data=to_json(body),
                headers=self._headers,
                proxy=self._proxy,
                allow_redirects=False,
            ) as reply:
                text = (await reply.read()).decode(errors="replace")
        except aiohttp.ClientError as error:
            # Its own text may quote the URL or the proxy's, and a key with it.
            raise ConnectionError(f"Connection error ({type(error).__name__}).") from None
        if reply.status >= 300:
            raise StatusError(reply.status, reply.headers, text)
        return json.loads(text)

    async def close(self) -> None:
        if session := vars(self).pop("_session", None):
            await session.close()
