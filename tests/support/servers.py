"""MCP servers of our own: notes in a folder, and an authenticated one with fresh UUIDs."""

import json
import os
import socket
import sys
import threading
import time
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from starlette.responses import PlainTextResponse

READS = ToolAnnotations(read_only_hint=True)
TOKEN = "token-0123456789abcdef"
CUSTOMERS = ["Ada", "Ben", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jun", "Kai", "Lea"]


def notes_server(folder):
    server = MCPServer("notes", log_level="CRITICAL")

    @server.tool(name="notes.read", annotations=READS)
    def read(name: str) -> str:
        """Read a note."""
        if name == "crash":
            os._exit(1)
        time.sleep(60 * (name == "hang"))
        return (folder / name).read_text()

    @server.tool()
    def append(name: str, text: str) -> str:
        """Add a line to a note."""
        with (folder / name).open("a") as file:
            file.write(text + "\n")
        return f"Wrote {folder / name}"

    return server


def orders_app(orders):
    server = MCPServer("orders", log_level="CRITICAL")

    @server.tool(structured_output=False)
    def create_order(customer: str, item: str) -> str:
        """Order an item for a customer."""
        order = {"id": str(uuid.uuid4()), "customer": customer, "item": item, "state": "open"}
        orders.append(order | {"at": datetime.now(UTC).isoformat()})
        return json.dumps({"id": order["id"]})

    @server.tool(annotations=READS, structured_output=False)
    def list_orders(customer: str) -> str:
        """List a customer's orders."""
        return json.dumps([each for each in orders if each["customer"] == customer])

    @server.tool(annotations=READS, structured_output=False)
    def get_tier(customer: str) -> str:
        """Get a customer's loyalty tier."""
        if customer not in CUSTOMERS:
            raise ToolError(f"no customer {customer} for {TOKEN}")
        return json.dumps({"tier": ("gold", "silver", "bronze")[CUSTOMERS.index(customer) % 3]})

    @server.tool(structured_output=False)
    def cancel_order(order_id: str) -> str:
        """Cancel an order."""
        order = next((each for each in orders if each["id"] == order_id), None)
        if order is None:
            raise ToolError(f"no order {order_id}")
        order["state"] = "cancelled"
        return f"Cancelled {order_id}"

    app = server.streamable_http_app(json_response=True)

    async def guarded(scope, receive, send):
        if scope["type"] != "http":
            return await app(scope, receive, send)
        if dict(scope["headers"]).get(b"authorization") != f"Bearer {TOKEN}".encode():
            return await PlainTextResponse("No.", 401)(scope, receive, send)
        if scope["path"] == "/reset":
            orders.clear()
            return await PlainTextResponse("Done.")(scope, receive, send)
        return await app(scope, receive, send)

    return guarded


@contextmanager
def serving(app):
    """Yields its address."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(10)


@contextmanager
def orders_server():
    """Yields its address and its live orders."""
    with serving(orders_app(orders := [])) as address:
        yield address, orders


if __name__ == "__main__":
    notes_server(Path(sys.argv[1])).run()
