"""Reports what recovery would have done about a write, and changes nothing."""

from reflex_factory.protect.bookkeeping import Book, Call, has_failed, is_refused
from reflex_factory.protect.calls import Answer
from reflex_factory.protect.ledger.entry import Entry
from reflex_factory.protect.looking import Looker
from reflex_factory.protect.repeats import Repeat


class Watcher:
    """It calls no tool itself, so it cannot say whether a read-back would have found a write."""

    def __init__(self, book: Book, looker: Looker) -> None:
        self._book, self._looker = book, looker

    async def call(self, call: Call) -> Answer:
        book, repeat = self._book, Repeat(self._book, self._looker, call)
        if earlier := repeat.earlier():
            book.decisions.note(_would(call, repeat, earlier), call.tool, hold=earlier.id)
            book.ledger.delete(earlier)
        entry = repeat.new_entry(None)
        book.ledger.put(entry)
        book.running.add(entry.id)
        result = await call.channel.send()
        if is_refused(call, result):
            book.mark_refused(call.tool, entry)
        elif has_failed(result) or result.task:
            book.mark_unknown(call.tool, entry, result.text, result.task)
        else:
            book.mark_answered(call, entry, result)
        return Answer(result, failed=result.failed)


def _would(call: Call, repeat: Repeat, earlier: Entry) -> str:
    """Return the name of the decision that recovery would have made."""
    if earlier.state == "done":
        return "would_replay"
    if repeat.can_use_key(earlier):
        return "would_send_with_first_key"
    return "would_look" if call.tool.read_back else "would_hold"
