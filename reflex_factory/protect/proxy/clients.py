"""A client of the proxy, and the ways by which messages reach it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol
from uuid import uuid4

from reflex_factory.protect.proxy.exchange import Json
from reflex_factory.protect.proxy.wire import is_request

if TYPE_CHECKING:
    from reflex_factory.protect.proxy.transcript import Transcript

# The capability that a client must have declared to be sent each request.
NEEDED_CAPABILITY = {
    "elicitation/create": "elicitation",
    "sampling/createMessage": "sampling",
    "roots/list": "roots",
}


@dataclass(frozen=True)
class Head:
    """The status of an HTTP response, and those of its headers that concern the client."""

    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


class Outlet(Protocol):
    """Carries lines to one client: standard output, or one HTTP response."""

    @property
    def is_open(self) -> bool:
        """Return whether a line other than a reply would reach the client now."""
        ...

    def send(self, line: bytes) -> None: ...

    async def wait_for_room(self) -> None:
        """Wait while the client is far behind with its reading."""
        ...

    async def send_reply(self, line: bytes, head: Head) -> bool:
        """Send a request's reply, and return whether it was written."""
        ...

    def end_request(self) -> None:
        """Give up the reply to a request that was cancelled."""
        ...


@dataclass(eq=False)
class Client:
    """A session, or a single HTTP request that belongs to none."""

    # Takes the messages that belong to no request.
    outlet: Outlet | None
    transcript: "Transcript | None"
    is_http: bool = False
    has_session: bool = True
    id: str = field(default_factory=lambda: uuid4().hex)
    # What requests with no session have in common when they come from one program.
    origin: str = ""
    capabilities: Json = field(default_factory=dict)
    # The session id that a server behind a URL knows it by.
    server_session: str | None = None
    # The outlets of its unanswered requests.
    request_outlets: list[Outlet] = field(default_factory=list)
    last_active: float = field(default_factory=time.monotonic)
    # The ids of the questions that it has yet to answer, and when it last got or answered one.
    open_questions: set[str] = field(default_factory=set)
    last_question: float = 0.0

    @property
    def key(self) -> str:
        """Return the name under which things are remembered from one request to the next."""
        return self.origin or self.id

    def record(self, sender: str, message: Json, notes: Json | None = None) -> None:
        if self.transcript and message:
            self.transcript.add(self.key, sender, message, notes or {})

    def tell(self, message: Json, line: bytes, outlet: Outlet | None = None) -> bool:
        """Send a line that is not a reply, on `outlet` if it is open. Return whether it went."""
        outlets = (outlet, self.outlet, *self.request_outlets)
        # With no stream open, the session's own outlet keeps the line until the client listens.
        chosen = next((way for way in outlets if way and way.is_open), self.outlet)
        if chosen is None:
            return False
        if is_request(message):
            self.open_questions.add(repr(message["id"]))
            self.last_question = time.monotonic()
        self.record("server", message)
        chosen.send(line)
        return True

    def close_question(self, question_id: object) -> None:
        self.open_questions.discard(repr(question_id))
        self.last_question = time.monotonic()


def can_answer(capabilities: Json, method: str) -> bool:
    """Return whether a client with these capabilities may be sent this request."""
    return method not in NEEDED_CAPABILITY or NEEDED_CAPABILITY[method] in capabilities
