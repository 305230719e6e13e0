"""A bare MCP server that really drops replies, and a bare client that gives up on them."""

import json
import os
import queue
import random
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from itertools import count

TOOLS = [
    {
        "name": "order",
        "inputSchema": {"type": "object", "properties": {"item": {}}},
        "_meta": {"reflex-factory/traits": {"read_back": "orders"}},
    },
    {"name": "mail", "inputSchema": {"type": "object", "properties": {"text": {}}}},
    {
        "name": "orders",
        "inputSchema": {"type": "object", "properties": {"item": {}}},
        "annotations": {"readOnlyHint": True},
    },
]


class Orders:
    def __init__(self, rate):
        self.rate, self.random, self.made = rate, random.Random(0), []

    def reply(self, message):
        """None for one that is dropped, before or after the work."""
        params = message.get("params") or {}
        if message["method"] != "tools/call":
            opening = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
            result = {"tools": TOOLS} if message["method"] == "tools/list" else opening
        elif params["name"] == "orders":
            wanted = params["arguments"].get("item")
            listed = [each for each in self.made if wanted in (None, each["item"])]
            result = {"content": [{"type": "text", "text": json.dumps(listed)}]}
        else:
            draw = self.random.random() / self.rate if self.rate else 1
            if draw >= 0.5 or params["name"] == "mail":
                self.made.append(
                    {"id": len(self.made), "item": next(iter(params["arguments"].values()))}
                )
            if draw < 1:
                return None
            result = {"content": [{"type": "text", "text": "ok"}]}
        # Oddly laid out, so that a rewrite shows.
        number, result = json.dumps(message["id"]), json.dumps(result)
        return f'{{ "id" : {number},"jsonrpc":"2.0", "result":{result}}}'


class BareClient:
    def __init__(self, command, **options):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, **options)
        self.lines, self.ids = queue.Queue(), count(1)
        threading.Thread(
            target=lambda: [*map(self.lines.put, self.process.stdout)], daemon=True
        ).start()

    def send(self, **message):
        os.write(
            self.process.stdin.fileno(), json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
        )

    def ask(self, method, patience=60, cancels=True, **params):
        self.send(id=(number := next(self.ids)), method=method, params=params)
        try:
            while json.loads(line := self.lines.get(timeout=patience)).get("id") != number:
                pass
        except queue.Empty:
            if cancels:
                self.send(method="notifications/cancelled", params={"requestId": number})
            return None
        return line

    def call(self, tool, patience=60, cancels=True, **arguments):
        line = self.ask("tools/call", patience, cancels, name=tool, arguments=arguments)
        return line and json.loads(line).get("result")

    def __enter__(self):
        self.ask(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "t", "version": "1"},
        )
        self.send(method="notifications/initialized")
        self.ask("tools/list")
        return self

    def __exit__(self, *exception):
        self.process.stdin.close()
        self.process.wait()


def server(rate):
    return [sys.executable, __file__, str(rate)]


@contextmanager
def listening(command, *after):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*command, "--port", str(port), *after]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.terminate()


if __name__ == "__main__":
    orders = Orders(float(sys.argv[1]))
    for line in sys.stdin:
        if "id" in (message := json.loads(line)) and (reply := orders.reply(message)):
            print(reply, flush=True)
