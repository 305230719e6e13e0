"""Passes a harness's HTTP requests on to the gateway's Unix socket.

It runs inside the sandbox, because the harness cannot reach the host's loopback from there.
"""

import json
import secrets
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .job import Access


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


def _ask(gateway: str, role: str, body: bytes) -> Any:
    """Send one request to the gateway and return its answer."""
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(gateway)
        line.sendall(json.dumps({"role": role, "body": body.decode(errors="replace")}).encode())
        line.shutdown(socket.SHUT_WR)
        with line.makefile("rb") as reply:
            return json.load(reply)


def start_relay(gateway: str) -> Access:
    """Start the HTTP server on a thread, and return its address and a key for each role."""
    keys = {role: secrets.token_hex(16) for role in ("agent", "user")}
    roles = {f"Bearer {key}": role for role, key in keys.items()}

    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            role = roles.get(self.headers.get("Authorization", ""))
            if role is None:
                self._send(401, {"error": {"message": "Wrong key."}})
            elif self.path != "/v1/chat/completions":
                self._send(404, {"error": {"message": "Only chat completions are served."}})
            else:
                reply = _ask(gateway, role, body)
                # Clients retry a 5xx, and the model has had its retries.
                self._send(400 if "error" in reply else 200, reply)

        def _send(self, status: int, reply: Any) -> None:
            content = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, format: str, *args: Any) -> None:
            """Log nothing, so that the log holds only the harness's output."""

    server = _Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return Access(f"http://127.0.0.1:{server.server_port}/v1", keys["agent"], keys["user"])
