"""A bare MCP server over a SQLite file, whose next write meets the mishap that a test has queued.

Run it as `payments.py FILE`. It answers on threads, so a slow call holds up no other.
"""

import json
import sqlite3
import sys
import threading
import time
from contextlib import closing

TRAITS = "reflex-factory/traits"
PAYMENT = {
    "type": "object",
    "properties": {"customer": {"type": "string"}, "amount": {"type": "number"}, "memo": {}},
    "required": ["customer", "amount"],
}
KEYED = PAYMENT | {"properties": PAYMENT["properties"] | {"idempotency_key": {"type": "string"}}}
NOTHING = {"type": "object", "properties": {}}
READ_BACK = {"_meta": {TRAITS: {"read_back": "charges"}}}


def returning(**properties):
    types = {name: {"type": kind} for name, kind in properties.items()}
    return {"outputSchema": {"type": "object", "properties": types, "required": list(types)}}


TOOLS = [
    {"name": "charge", "inputSchema": PAYMENT} | READ_BACK,
    {"name": "wire", "inputSchema": PAYMENT},
    {"name": "pay", "inputSchema": KEYED},
    {"name": "order", "inputSchema": PAYMENT} | READ_BACK | returning(order_id="string"),
    {"name": "ship", "inputSchema": PAYMENT} | READ_BACK | returning(tracking="string"),
    {"name": "peek", "inputSchema": PAYMENT, "annotations": {"readOnlyHint": True}},
    {"name": "charges", "inputSchema": NOTHING},
]


def text(value, **more):
    said = value if isinstance(value, str) else json.dumps(value)
    return {"content": [{"type": "text", "text": said}], "resultType": "complete"} | more


class Payments:
    def __init__(self, path):
        self.path = str(path)
        self.run("CREATE TABLE IF NOT EXISTS charges (key UNIQUE, fields)")
        self.run("CREATE TABLE IF NOT EXISTS settings (name, value)")

    @property
    def command(self):
        return [sys.executable, __file__, self.path]

    def run(self, sql, *values):
        with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
            return database.execute(sql, values).fetchall()

    def queue(self, name="mishap", **value):
        self.run("INSERT INTO settings VALUES (?, ?)", name, json.dumps(value))

    def take(self, name):
        first = "SELECT min(rowid) FROM settings WHERE name = ?"
        taken = self.run(f"DELETE FROM settings WHERE rowid = ({first}) RETURNING value", name)
        return json.loads(taken[0][0]) if taken else {}

    @property
    def charges(self):
        rows = self.run("SELECT rowid, fields FROM charges")
        return [{"id": f"C-{number}"} | json.loads(fields) for number, fields in rows]

    def wait_for(self, count):
        deadline = time.monotonic() + 60
        while len(self.charges) < count:
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def _listed(self):
        form = self.take("listing").get("form")
        resource = {"uri": "bank://charges", "text": json.dumps(self.charges)}
        return {
            "resource": {"content": [{"type": "resource", "resource": resource}]},
            "link": {"content": [{"type": "resource_link", "uri": resource["uri"], "name": "c"}]},
            "structured": text("Here they are.", structuredContent={"charges": self.charges}),
            "blocks": {"content": [text(charge)["content"][0] for charge in self.charges]},
            "task": {"task": {"taskId": "listing", "status": "working"}},
        }.get(form) or text(self.charges)

    def _written(self, arguments):
        """Return the reply's fields, or None to give no reply."""
        mishap, key = self.take("mishap"), arguments.pop("idempotency_key", None)
        time.sleep(mishap.get("before", 0))
        upsert = (
            "INSERT INTO charges VALUES (?, ?) ON CONFLICT DO UPDATE SET key = key RETURNING rowid"
        )
        number = (
            self.run(upsert, key, json.dumps(arguments))[0][0] if mishap.get("runs", True) else 0
        )
        time.sleep(mishap.get("after", 0))
        if "error" in mishap:
            return {"result": text(mishap["error"], isError=True)}
        made = {"id": f"C-{number}"} | arguments
        return mishap.get(
            "reply", {"result": text(json.dumps(made) + " " * mishap.get("padding", 0))}
        )

    def reply(self, request):
        method, params = request["method"], request.get("params") or {}
        if method == "tools/call" and params["name"] != "charges":
            return self._written(dict(params["arguments"]))
        answers = {
            "initialize": lambda: {
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "payments", "version": "1"},
            },
            "tools/list": lambda: {"tools": TOOLS},
            "tools/call": self._listed,
            "resources/read": lambda: {"contents": [{"text": json.dumps(self.charges)}]},
            "tasks/get": lambda: {"taskId": params["taskId"], "status": "working"},
            "tasks/result": lambda: text(self.charges[-1]),
        }
        if method not in answers:
            return {"error": {"code": -32601, "message": "Method not found"}}
        return {"result": answers[method]()}


if __name__ == "__main__":
    payments, printing = Payments(sys.argv[1]), threading.Lock()

    def answer(request):
        if reply := payments.reply(request):
            with printing:
                print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)

    for line in sys.stdin:
        if {"id", "method"} <= (message := json.loads(line)).keys():
            threading.Thread(target=answer, args=[message], daemon=True).start()
