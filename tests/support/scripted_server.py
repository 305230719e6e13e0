"""A bare MCP server whose tools misbehave on request. With a port it speaks HTTP, else stdio."""

import asyncio
import json
import os
import sys
from itertools import count
from uuid import uuid4

WORD = {"type": "object", "properties": {"word": {"type": "string"}}}
TOOLS = [
    {"name": "echo", "inputSchema": WORD, "annotations": {"readOnlyHint": True}},
    {"name": "whoami", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}},
]
SIGN_IN = {"elicitations": [{"mode": "url", "elicitationId": "e1", "url": "https://a.test/in"}]}
journal, answers, running, gates, tasks, numbers = [], {}, {}, {}, [], count(1)


def text(value):
    return {"content": [{"type": "text", "text": json.dumps(value)}]}


def encoded(**message):
    return json.dumps({"jsonrpc": "2.0", **message}).encode()


async def call(message, say, headers):
    """Return a tool's result, or the raw bytes to send in its place."""
    params = message["params"]
    name, arguments = params["name"], params.get("arguments", {})
    token, word = params.get("_meta", {}).get("progressToken"), arguments.get("word")
    for step in range(arguments.get("steps", 0)):
        progress = {"progressToken": token, "progress": step, "message": word}
        await say(encoded(method="notifications/progress", params=progress))
        await asyncio.sleep(arguments.get("pause", 0))
    if "gate" in arguments:
        journal.append(f"waiting {word}")
        await gates.setdefault(arguments["gate"], asyncio.Event()).wait()
    if name == "open":
        gates.setdefault(word, asyncio.Event()).set()
    elif name == "log":
        await say(encoded(method="notifications/message", params={"level": "info", "data": word}))
    elif name == "notify":
        await say(encoded(**arguments))
    elif name == "print":
        await say(word.encode())
    elif name == "ask":
        answers[number := next(numbers)] = asyncio.get_running_loop().create_future()
        await say(encoded(id=number, method="elicitation/create", params={"message": word}))
        return text(await answers[number])
    elif name == "raw":
        return word.replace("ID", json.dumps(message["id"])).encode("latin-1")
    elif name == "sign_in":
        return encoded(id=message["id"], error={"code": -32042, "message": "Go.", "data": SIGN_IN})
    elif name == "task":
        tasks.append({"taskId": word, "status": "working"})
        return {"task": tasks[-1]}
    elif name == "die":
        os._exit(7)
    elif name == "journal":
        return text(journal)
    elif name == "whoami":
        return text({key.lower(): value for key, value in headers.items()})
    elif name == "big":
        return text("x" * arguments["size"])
    return text(word)


async def reply_to(message, say, headers, session=None):
    """Return the bytes of the reply, or None if there is to be none."""
    method, params = message.get("method"), message.get("params", {})
    if method is None:
        answers[message["id"]].set_result(message.get("result", message.get("error")))
        return None
    if method != "tools/call":
        journal.append(method)
    if method == "notifications/cancelled" and (
        task := running.get((session, params["requestId"]))
    ):
        task.cancel()
    if "id" not in message:
        return None
    result = {
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}},
        "tools/list": {"tools": TOOLS},
        "tasks/list": {"tasks": tasks},
    }.get(method, {})
    if method == "subscriptions/listen":
        meta = {"_meta": {"io.modelcontextprotocol/subscriptionId": message["id"]}}
        await say(encoded(method="notifications/subscriptions/acknowledged", params=meta))
        await asyncio.Event().wait()
    if method == "tools/call":
        running[session, message["id"]] = asyncio.current_task()
        try:
            result = await call(message, say, headers)
        except asyncio.CancelledError:
            journal.append(f"cancelled {params['arguments'].get('word')}")
            return None
    return result if isinstance(result, bytes) else encoded(id=message["id"], result=result)


async def serve_stdio():
    async def say(line):
        sys.stdout.buffer.write(line + b"\n")
        sys.stdout.buffer.flush()

    async def take(line):
        if reply := await reply_to(json.loads(line), say, {}):
            await say(reply)

    started = []
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        started.append(asyncio.create_task(take(line)))
    await asyncio.sleep(0)


def serve_http(port, unknown_session_status):
    from aiohttp import web

    listeners, resumable = {}, {}

    async def events(request):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        return response

    async def listen(request, session):
        response = await events(request)
        if rest := resumable.get(request.headers.get("last-event-id")):
            await response.write(rest)
            return response
        journal.append("listening")
        while True:
            await response.write(b"data: %b\n\n" % await listeners[session].get())

    async def handle(request):
        session = request.headers.get("mcp-session-id")
        if session and session not in listeners:
            return web.Response(status=unknown_session_status, text="No valid session ID.")
        if request.method == "GET":
            return await listen(request, session)
        if request.method == "DELETE":
            journal.append("ended")
            del listeners[session]
            return web.Response()
        message = await request.json()
        name, arguments = (message.get("params", {}).get(key) for key in ("name", "arguments"))
        if name == "refuse":
            return web.Response(**arguments)
        if name == "hang_up":
            request.transport.close()
        if name == "notify":
            for queue in listeners.values():
                queue.put_nowait(encoded(**arguments))
            return web.json_response({"jsonrpc": "2.0", "id": message["id"], "result": text(None)})
        if name == "resume":
            journal.append("ran")
            reply = encoded(id=message["id"], result=text("resumed"))
            resumable.update({"1": b"id: 2\ndata:\n\n", "2": b"data: %b\r\n\r\n" % reply})
            await (response := await events(request)).write(arguments["word"].encode())
            return response
        response = None

        async def say(line):
            nonlocal response
            response = await events(request) if response is None else response
            await response.write(b"data: %b\n\n" % line)

        reply = await reply_to(message, say, request.headers, session)
        if response is not None:
            await say(reply or b"")
            return response
        headers = {"content-type": "application/json"}
        if message.get("method") == "initialize":
            listeners[session := uuid4().hex] = asyncio.Queue()
            headers["mcp-session-id"] = session
        return web.Response(body=reply, status=200 if reply else 202, headers=headers)

    app = web.Application()
    app.router.add_route("*", "/mcp", handle)
    web.run_app(app, host="127.0.0.1", port=port, handler_cancellation=True, print=None)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        serve_http(int(sys.argv[1]), int(sys.argv[2]))
    else:
        asyncio.run(serve_stdio())
