"""Takes one client, on standard input and output."""

import asyncio
import sys
import threading
from contextlib import suppress

from reflex_factory.protect.proxy.relay import Relay


class StdioFront:
    def send(self, line: bytes) -> None:
        with suppress(BrokenPipeError):
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()

    async def serve(self, relay: Relay) -> None:
        loop, closed = asyncio.get_running_loop(), asyncio.Event()

        def read() -> None:
            # Not sys.stdin, whose lock a blocked thread would still hold at exit.
            with suppress(RuntimeError), open(0, "rb", closefd=False) as lines:
                for line in lines:
                    loop.call_soon_threadsafe(relay.from_client, line)
                loop.call_soon_threadsafe(closed.set)

        threading.Thread(target=read, daemon=True).start()
        await closed.wait()
