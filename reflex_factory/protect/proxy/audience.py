"""Decides which client may see a message of a process that several clients share.

A server on standard output believes that it has one client, and seldom says whom it means.
"""

import time
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import replace

from reflex_factory.protect.proxy.calls import Call
from reflex_factory.protect.proxy.clients import Client
from reflex_factory.protect.proxy.exchange import Json, Reply
from reflex_factory.protect.proxy.wire import (
    INVALID_PARAMS,
    LISTEN,
    META_PREFIX,
    PROGRESS,
    error_message,
    is_stateless,
    rpc,
    value_at,
)

MOST_OWNED = 10_000
# For this long after its last request, a client's work may still be writing log messages.
QUIET_SECONDS = 300
# Requests that give a server no cause to ask a question or to log a client's data.
IDLE_METHODS = {"initialize", "ping", "server/discover", "logging/setLevel", LISTEN}


def does_work(method: str) -> bool:
    """Return whether a request can make the server ask or log. Lists and pings cannot."""
    return method not in IDLE_METHODS and not method.endswith("/list")


def _handle_named_in(message: Json) -> str | None:
    """Return the task or URL elicitation that a message is about."""
    params = message.get("params")
    task = value_at(params, "_meta", f"{META_PREFIX}related-task", "taskId")
    if (task := task or value_at(params, "taskId")) is not None:
        return f"task {task!r}"
    if message.get("method") == "notifications/elicitation/complete":
        return f"elicitation {value_at(params, 'elicitationId')!r}"
    return None


class Audience:
    def __init__(self) -> None:
        self.sessions: set[Client] = set()
        self._subscriptions: dict[Client, set[str]] = {}
        self._owners: OrderedDict[str, Client] = OrderedDict()
        # When each client last had work done. The two latest are all that matters.
        self._workers: OrderedDict[str, tuple[Client, float]] = OrderedDict()

    def remove(self, client: Client) -> None:
        """Drop a client's session and subscriptions. Its tasks stay its own."""
        self.sessions.discard(client)
        self._subscriptions.pop(client, None)

    def note_work(self, call: Call) -> None:
        """Remember the last clients to ask for work, so that late messages can be attributed."""
        if does_work(call.method):
            self._workers[call.client.key] = call.client, time.monotonic()
            self._workers.move_to_end(call.client.key)
            if len(self._workers) > 2:
                self._workers.popitem(last=False)

    def grant(self, client: Client, kind: str, name: object) -> None:
        """Record that a task or a URL elicitation is this client's."""
        if name is not None:
            self._owners[f"{kind} {name!r}"] = client
            if len(self._owners) > MOST_OWNED:
                self._owners.popitem(last=False)

    def _may_access_task(self, client: Client, task_id: object) -> bool:
        """Return whether the client owns the task, or neither it nor the owner has a session."""
        owner = self._owners.get(f"task {task_id!r}")
        # With no session, to know a task's id is to own it.
        return owner is client or not (owner is None or owner.has_session or client.has_session)

    def own_answer(self, client: Client, request: Json) -> Json | None:
        """Record a change of subscription, and return a reply if the request must not go on.

        That is so for another client's task, and for leaving a subscription that others still have.
        """
        method, params = request["method"], request.get("params")
        task_id, uri = value_at(params, "taskId"), str(value_at(params, "uri"))
        if method.startswith("tasks/") and task_id is not None:
            if not self._may_access_task(client, task_id):
                return error_message(request["id"], "This client has no such task.", INVALID_PARAMS)
        elif method == "resources/unsubscribe":
            self._subscriptions.get(client, set()).discard(uri)
            if any(uri in uris for uris in self._subscriptions.values()):
                return rpc(id=request["id"], result={})
        elif method == "resources/subscribe" and client.has_session:
            self._subscriptions.setdefault(client, set()).add(uri)
        return None

    def shown_reply(self, client: Client, request: Json, reply: Reply) -> Reply:
        """Note what a reply hands to the client, and take other clients' tasks out of a list."""
        method, result = request["method"], reply.message.get("result")
        if method == "tasks/list" and isinstance(tasks := value_at(result, "tasks"), list):
            own = [
                task
                for task in tasks
                if (owner := self._owners.get(f"task {value_at(task, 'taskId')!r}"))
                and owner.key == client.key
            ]
            if own != tasks:
                message = reply.message | {"result": reply.message["result"] | {"tasks": own}}
                return replace(reply, message=message, line=None)
        elif method == "resources/subscribe" and result is None:
            self._subscriptions.get(client, set()).discard(str(value_at(request, "params", "uri")))
        elif not method.startswith("tasks/"):
            task_id = value_at(result, "task", "taskId") or value_at(result, "taskId")
            self.grant(client, "task", task_id)
        if isinstance(asked := value_at(reply.message, "error", "data", "elicitations"), list):
            for elicitation in asked:
                self.grant(client, "elicitation", value_at(elicitation, "elicitationId"))
        return reply

    def broadcast_to(self, message: Json) -> list[Client] | None:
        """Return all who are to get a notification, or None if it is meant for one client."""
        if message["method"].endswith("/list_changed"):
            return list(self.sessions)
        if message["method"] == "notifications/resources/updated":
            uri = str(value_at(message, "params", "uri"))
            return [
                client
                for client, uris in self._subscriptions.items()
                if any(uri == own or uri.startswith(own.rstrip("/") + "/") for own in uris)
            ]
        return None

    def addressee(
        self, message: Json, waiting: Iterable[Call]
    ) -> tuple[Client, Call | None] | None:
        """Return the one client that a message can be meant for, and its call, if that is sure."""
        working = [call for call in waiting if does_work(call.method)]
        if handle := _handle_named_in(message):
            if (owner := self._owners.get(handle)) is None:
                return None
            return owner, next((call for call in working if call.client is owner), None)
        candidates = {call.client for call in working}
        is_tied_to_a_call = bool(working) and (
            "id" in message or all(is_stateless(call.request) for call in working)
        )
        if not is_tied_to_a_call:
            since = time.monotonic() - QUIET_SECONDS
            candidates |= {client for client, last in self._workers.values() if last > since}
        if not working:
            candidates |= self.sessions
        if len({client.key for client in candidates}) != 1:
            return None
        if working:
            # Requests with no session may share an origin, and yet be different programs.
            if len({call.client for call in working}) > 1 or message["method"] == PROGRESS:
                return None
            return working[-1].client, working[-1]
        return candidates.pop(), None
