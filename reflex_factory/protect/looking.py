"""Looks for a write with its read-back, and answers with what that shows."""

from collections import Counter
from dataclasses import replace

from reflex_factory.protect import notes
from reflex_factory.protect.bookkeeping import UNCLAIMED_SECONDS, Book, Call
from reflex_factory.protect.calls import Answer, Json, Outcome, Result, record_text
from reflex_factory.protect.identity import is_same_write
from reflex_factory.protect.ledger.entry import Baseline, Entry
from reflex_factory.protect.pages import Listing, one_page, read_all
from reflex_factory.protect.read_back import (
    Finding,
    Sought,
    baseline_of,
    finding_of,
    id_hash,
    read_hash,
)
from reflex_factory.protect.tools import Tool

# The read before a write delays every write, so it gets less than a look after an error.
BASELINE_PAGES, BASELINE_SECONDS = 10, 5.0
LOOK_PAGES = 200
LONGEST_QUOTE = 2000


def quoted(value: object) -> str:
    return record_text(value)[:LONGEST_QUOTE]


def caller_mark(call: Call) -> str:
    return call.channel.caller.credential or call.channel.caller.session


def already_shown(
    book: Book, call: Call, entry: Entry, ends: float, record: object = None
) -> Answer:
    """Refuse a repeat from one who knows that the write ran. A second success would be false."""
    wait = max(ends - book.clock.now(), 0)
    book.decisions.note("held", call.tool, hold=entry.id)
    note = f"{notes.already_ran(call.tool)} {notes.for_a_second(wait)}"
    return Answer(
        record=record, note=note, failed=True, outcome=Outcome("not_sent", entry.id, wait)
    )


class Looker:
    """Runs a write's read-back, before the write and after an error."""

    def __init__(self, book: Book) -> None:
        self._book = book
        # Reads that were too long to take whole, and of which the first page must do.
        self._too_long: set[str] = set()
        # The most rows that each read has given at once. A shorter list was not cut off.
        self._most_rows: Counter[str] = Counter()

    async def _read(
        self, call: Call, arguments: Json, deadline: float, pages: int
    ) -> Listing | None:
        """Read the read-back's pages for a write with these arguments."""
        assert call.tool.read_back
        asked = call.tool.read_back_arguments(arguments)
        listing = await read_all(
            call.channel,
            call.tool.read_back,
            asked,
            self._book.clock,
            deadline=deadline,
            most_pages=pages,
        )

        if listing:
            name = call.tool.read_back.name
            self._most_rows[name] = max(self._most_rows[name], listing.longest_page)
            listing.is_complete |= 0 < listing.suspected_cap < self._most_rows[name]
        return listing

    async def baseline(self, call: Call) -> Baseline | None:
        """Read before a write, so that an equal record from earlier is not taken for it."""
        if not call.tool.read_back:
            return None
        sought, deadline = (
            Sought(call.tool, call.arguments),
            self._book.clock.now() + BASELINE_SECONDS,
        )
        pages = 1 if sought.read_hash in self._too_long else BASELINE_PAGES
        listing = await self._read(call, call.arguments, deadline, pages)
        if listing and listing.pages == BASELINE_PAGES and not listing.is_complete:
            self._too_long = {*list(self._too_long)[:1000], sought.read_hash}
        return baseline_of(sought, listing)

    async def look(self, call: Call, entry: Entry, deadline: float) -> Finding | None:
        """Return what the read-back shows of the entry's write, or None if it cannot be read."""
        book, tool = self._book, call.tool
        if not tool.read_back or not entry.baseline:
            return None
        # A repeat may be reworded, and it is the first call's record that is sought.
        arguments = book.first_arguments(call, entry) or entry.arguments
        if (listing := await self._read(call, arguments, deadline, LOOK_PAGES)) is None:
            return None
        return self._finding(tool, entry, arguments, listing)

    def note_own_read(self, call: Call, result: Result) -> None:
        """Settle the caller's unknown writes whose records its own read has just shown it.

        Otherwise its next, deliberate purchase would be answered with the record of the last.
        """
        book = self._book
        for write in call.tool.shows:
            for entry in book.ledger.looked_for_by(read_hash(write, call.arguments)):
                is_own = book.relations.of(entry, call.channel.caller) == "same"
                is_running = entry.state == "sent" and book.is_running(entry)
                if entry.tool != write.name or not is_own or is_running or entry.idempotency_key:
                    continue
                finding = self._finding(write, entry, entry.arguments, one_page(result))
                sought = Sought(write, entry.arguments)
                if finding.verdict == "found" and not sought.reports_failure(finding.record):
                    ends = book.clock.now() + write.settle_seconds
                    fields: Json = {"is_shown": True, "record_id": id_hash(finding.record)}
                    book.ledger.change(entry, entry.state, state="done", ends=ends, **fields)
                    book.decisions.note("seen_by_caller", write, hold=entry.id)

    def _finding(self, tool: Tool, entry: Entry, arguments: Json, listing: Listing) -> Finding:
        """Compare a listing with the entry's baseline, allowing for other writes' records."""
        book = self._book
        assert tool.read_back and entry.baseline
        others = book.ledger.neighbours(entry, entry.arrived - tool.settle_seconds)
        rivals = [
            other
            for other in others
            if not other.record_id and is_same_write(tool, other.arguments, entry.arguments)
        ]
        known_ids = {other.record_id for other in others if other.record_id}
        baseline = entry.baseline
        if 0 < baseline.suspected_cap < self._most_rows[tool.read_back.name]:
            baseline = replace(baseline, is_complete=True)
        return finding_of(Sought(tool, arguments), baseline, listing, known_ids, len(rivals))

    def answer_with_record(
        self, call: Call, entry: Entry, record: object, *, is_repeat: bool, is_own: bool
    ) -> Answer:
        """Show a write's record as it is, and note in the ledger that the caller has seen it."""
        book, tool, now = self._book, call.tool, self._book.clock.now()
        failed = Sought(tool, call.arguments).reports_failure(record)
        wait = entry.since + tool.settle_seconds - now
        if failed and entry.replaces == entry.id and wait > 0:
            # The record may be the first call's, while the resend has yet to show.
            book.change(tool, entry, has_failed_record=True)
            note = f"{notes.unknown(tool, is_repeat=False)} {notes.ask_again(wait)}"
            outcome = Outcome("unknown", entry.id, wait)
            return Answer(record=record, note=note, failed=True, outcome=outcome)
        # A result that breaks the tool's output schema reaches a client only as an error.
        fits = call.channel.can_return(record)
        # An agent may send the call again although it has the record. That is no second purchase.
        ends = now if failed else now + (tool.settle_seconds if fits else UNCLAIMED_SECONDS)
        ends = min(ends, entry.ends, entry.passes.get(caller_mark(call), ends))

        def delivered(reached: bool) -> None:
            if not reached:
                book.change(
                    tool,
                    entry,
                    **{
                        name: getattr(entry, name)
                        for name in ("ends", "state", "is_shown", "passes")
                    },
                )
            elif is_own:
                book.change(
                    tool, entry, state="done", ends=ends, is_shown=fits, record_id=id_hash(record)
                )
            else:
                book.change(tool, entry, passes=entry.passes | {caller_mark(call): ends})

        if entry.is_shown or (not is_own and caller_mark(call) in entry.passes):
            return already_shown(book, call, entry, ends, record)
        call.channel.on_delivery(delivered)
        book.decisions.note("found", tool, hold=entry.id, failed=failed)
        note = notes.found(tool, is_repeat=is_repeat, is_own=is_own, has_failed=failed)
        if not fits and not failed:
            note += f" {notes.DOES_NOT_FIT}"
        if is_repeat and fits and not failed:
            note += f" {notes.for_a_second(ends - now)}"
        outcome = Outcome("failed" if failed else "done", entry.id)
        return Answer(record=record, note=note, failed=failed or not fits, outcome=outcome)

    def answer_unknown(
        self, call: Call, entry: Entry, finding: Finding | None, *, is_repeat: bool, is_own: bool
    ) -> Answer:
        """Say that the outcome is unknown, what a read showed, and what can settle it."""
        tool, wait = call.tool, None
        said = [notes.unknown(tool, is_repeat=is_repeat, is_own=is_own)]
        remaining = entry.since + tool.settle_seconds - self._book.clock.now()
        if finding and finding.record is not None:
            said.append(notes.may_be_its_record(quoted(finding.record)))
        if entry.idempotency_key and not is_repeat:
            said.append(notes.has_key())
        elif tool.read_back and entry.baseline and (remaining > 0 or finding is None):
            said.append(notes.not_shown_yet(tool, wait := max(remaining, 1)))
        elif finding and finding.verdict == "absent":
            said.append(notes.absent(tool))
        else:
            said.append(notes.needs_person(entry.id))
        return Answer(note=" ".join(said), failed=True, outcome=Outcome("unknown", entry.id, wait))
