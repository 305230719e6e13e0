"""Keeps keys out of what users' code prints or raises while it runs in this process."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from reflex_factory.store.known_keys import KnownKeys

STREAMS = ("stdout", "stderr")
# Calls overlap, on one event loop and across threads, so only the last restores the streams.
_active_keys: list[KnownKeys] = []
_lock = threading.Lock()


class _HidingStream:
    """A wrapper of a text stream that takes the active keys out of all that is written to it."""

    def __init__(self, stream: Any) -> None:
        self.wrapped = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.wrapped, name)

    def write(self, text: str) -> int:
        clean = text
        for keys in set(_active_keys):
            clean = keys.hidden(clean)
        self.wrapped.write(clean)
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))


def _hide_in_error(error: BaseException | None, keys: KnownKeys) -> None:
    """Take the keys out of an error, and out of those that led to it, which a traceback shows."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        error.args = keys.hidden(error.args)
        error = error.__cause__ or error.__context__


@contextmanager
def hiding(keys: KnownKeys) -> Iterator[None]:
    """Hide `keys` in what is written to sys.stdout and sys.stderr, and in what is raised."""
    with _lock:
        _active_keys.append(keys)
        for name in STREAMS:
            if (stream := getattr(sys, name)) and not isinstance(stream, _HidingStream):
                setattr(sys, name, _HidingStream(stream))
    try:
        yield
    except (Exception, SystemExit) as error:
        _hide_in_error(error, keys)
        raise
    finally:
        with _lock:
            _active_keys.remove(keys)
            for name in STREAMS:
                if not _active_keys and isinstance(stream := getattr(sys, name), _HidingStream):
                    setattr(sys, name, stream.wrapped)
