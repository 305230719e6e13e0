"""Reads a read-back to its last page, and says whether that was all there is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from reflex_factory.envs.results import structured
from reflex_factory.protect.calls import Channel, Clock, Json, Result
from reflex_factory.protect.wording.cues import category_of
from reflex_factory.protect.wording.unflagged import is_error
from reflex_factory.schemas.messages import ToolSpec
from reflex_factory.schemas.trait_rules import name_words

# These patterns see a field's name in lower case, with no separators.
MORE_FLAG = re.compile(
    r"(has)?(more|next)(page|results|items)?|(is)?(truncated|partial)|incomplete\w*"
)
CURSOR = re.compile(r"\w*(next|cursor|continuation|pagetoken|marker|bookmark)\w*|after")
TOTAL = re.compile(r"total(count|results|items|records|rows|size)?|count|matches")
PAGE_COUNT = re.compile(r"(total|num)?pages|pagecount|lastpage")
PAGE_NUMBER = re.compile(r"(current)?page(number|num|no|index)?")
OFFSET = re.compile(r"offset|skip|start(at|index)")
CURSOR_ARGUMENT = re.compile(rf"{CURSOR.pattern}|startingafter")
LIMIT = re.compile(r"limit|perpage|pagesize|max\w*|top|first")
# Fields around the records that change from one read to the next, or describe the read itself.
ABOUT_THE_READ = re.compile(
    rf"{MORE_FLAG.pattern}|{CURSOR.pattern}|{TOTAL.pattern}|{PAGE_COUNT.pattern}|{OFFSET.pattern}|"
    rf"{PAGE_NUMBER.pattern}|{LIMIT.pattern}|(request|trace)id|\w*time(stamp)?|asof|took\w*|"
    r"(generated|fetched|retrieved)at|prev\w*"
)
SAYS_MORE = re.compile(
    r"\b(more|truncated|omitted|showing|next|cursor|page \d|\d+ of \d+|cut off)\b|\.\.\.|…",
    re.IGNORECASE,
)
# Many servers cut a list off without a word. They do so at a round number.
USUAL_CAPS = {5, 10, 20, 25, 30, 50, 100, 200, 250, 500, 1000}


@dataclass
class Listing:
    """The records that a read gave: objects, rows or lines of text."""

    records: list[Any] = field(default_factory=list)
    is_complete: bool = False
    pages: int = 0
    longest_page: int = 0
    # The rows on the last page, if all that speaks against `is_complete` is their round number.
    suspected_cap: int = 0


def _key(name: str) -> str:
    return "".join(name_words(name))


def _envelope(tree: Json) -> Iterator[tuple[str, Any]]:
    """Yield the fields that are outside every list, and the lists themselves."""
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _envelope(value)
        else:
            yield name, value


class _Page:
    """One result of the read, split into its records and what it says about further pages."""

    def __init__(self, result: Result) -> None:
        tree = result.data if result.data is not None else structured(result.text)
        self.fields: Json = {}
        self.own: list[Any] = []
        self.text = ""
        if isinstance(tree, dict):
            fields = [*_envelope(tree)]
            lists = [value for _, value in fields if isinstance(value, list)]
            self.rows = [row for rows in lists for row in rows]
            self.fields = {_key(name): v for name, v in fields if not isinstance(v, list)}
            # An object such as an account, with its balance, is a record beside those it lists.
            own = {name: value for name, value in fields if not isinstance(value, list)}
            if lists:
                own = {
                    name: v for name, v in own.items() if not ABOUT_THE_READ.fullmatch(_key(name))
                }
            if not lists and tree and all(isinstance(value, dict) for value in tree.values()):
                self.rows, own = [*tree.values()], {}
            self.own = [own] if own else []
            self.text = " ".join(v for v in own.values() if isinstance(v, str)) if lists else ""
        elif tree is not None:
            self.rows = tree
        else:
            lines = [line.strip() for line in result.text.splitlines() if line.strip()]
            self.rows, self.text = [structured(line) or line for line in lines], result.text

    def integer(self, name: re.Pattern[str]) -> int | None:
        values = (value for key, value in self.fields.items() if name.fullmatch(key))
        return next((value for value in values if type(value) is int), None)

    @property
    def cursor(self) -> Any:
        """Return the token for the next page, if this page gives one."""
        forward = {key: value for key, value in self.fields.items() if CURSOR.fullmatch(key)}
        named_next = {key: value for key, value in forward.items() if "next" in key}
        values = (named_next or forward).values()
        return next((value for value in values if value and not isinstance(value, bool)), None)

    def has_more(self, rows_read: int, pages_read: int) -> bool | None:
        """Return what the page says about records beyond it, or None if it says nothing."""
        flags = [
            v for key, v in self.fields.items() if MORE_FLAG.fullmatch(key) and type(v) is bool
        ]
        total, pages = self.integer(TOTAL), self.integer(PAGE_COUNT)
        if flags:
            return any(flags)
        if self.cursor or (total or 0) > rows_read or (pages or 0) > pages_read:
            return True
        if SAYS_MORE.search(self.text):
            return True
        ended = any(CURSOR.fullmatch(key) for key in self.fields) or pages is not None
        # A `count` may be that of this page alone.
        is_counted = total is not None and "count" not in self.fields
        return False if ended or is_counted else None


def one_page(result: Result) -> Listing:
    """Return the records in a single result, with no claim that they are all there are."""
    page = _Page(result)
    return Listing(page.rows + page.own)


def _parameter(read: ToolSpec, name: re.Pattern[str]) -> tuple[str, Json] | None:
    """Return the name and schema of the read's first argument that matches the pattern."""
    for key, schema in read.parameters["properties"].items():
        if name.fullmatch(_key(key)):
            return key, schema if isinstance(schema, dict) else {}
    return None


def _next_page(read: ToolSpec, sent: Json, page: _Page, rows_read: int) -> Json | None:
    """Return the arguments for the page after this one, or None if there is no way to ask."""
    if (cursor := _parameter(read, CURSOR_ARGUMENT)) and page.cursor:
        return sent | {cursor[0]: page.cursor}
    if offset := _parameter(read, OFFSET):
        return sent | {offset[0]: rows_read}
    if numbered := _parameter(read, PAGE_NUMBER):
        name, schema = numbered
        known = [
            sent.get(name),
            page.integer(PAGE_NUMBER),
            schema.get("default"),
            schema.get("minimum"),
        ]
        # Where nothing says whether pages count from 0 or 1, page 1 may repeat the first.
        return sent | {name: next((number for number in known if isinstance(number, int)), 0) + 1}
    last = page.rows[-1] if page.rows else None
    if cursor and cursor[0].lower().endswith("after") and isinstance(last, dict) and "id" in last:
        return sent | {cursor[0]: last["id"]}
    return None


def _may_be_capped(read: ToolSpec, sent: Json, rows: int) -> bool:
    """Return whether the number of rows suggests that the server cut the list off."""
    limit = _parameter(read, LIMIT)
    if limit and isinstance(most := sent.get(limit[0], limit[1].get("default")), int):
        return rows >= most
    stated = {int(number) for number in re.findall(r"\b\d{1,4}\b", read.description)}
    return rows > 0 and rows in USUAL_CAPS | stated


def _says_no_such_record(result: Result, arguments: Json) -> bool:
    """Return whether an error means that the sought record does not exist.

    A missing route is a 404 too, so the error must name what was asked for.
    """
    is_named = any(str(value) in result.text for value in arguments.values())
    return is_named and not result.lost and category_of(result.text) == "not_found"


async def read_all(
    channel: Channel,
    read: ToolSpec,
    arguments: Json,
    clock: Clock,
    *,
    deadline: float,
    most_pages: int,
) -> Listing | None:
    """Return the records on all pages that could be read in time, or None if the read failed."""
    listing, rows_read, sent = Listing(), 0, arguments
    previous: _Page | None = None
    for number in range(most_pages):
        if (seconds := deadline - clock.now()) <= 0:
            break
        result = await channel.read(read.name, sent, seconds)
        if result.task or result.failed or is_error(result.text):
            if previous is None and not result.task and _says_no_such_record(result, arguments):
                return Listing(is_complete=True)
            break
        page = _Page(result)
        is_repeated = previous is not None and page.rows == previous.rows
        if not is_repeated:
            listing.records += page.rows + ([] if previous else page.own)
            rows_read, listing.pages = rows_read + len(page.rows), listing.pages + 1
        previous, listing.longest_page = page, max(listing.longest_page, len(page.rows))
        if result.has_unread_parts:
            break
        has_more = page.has_more(rows_read, listing.pages)
        if has_more is False or (has_more is None and not page.rows):
            listing.is_complete = True
            break
        following = _next_page(read, sent, page, rows_read)
        if following is None or (is_repeated and number > 1):
            is_capped = not has_more and _may_be_capped(read, sent, len(page.rows))
            listing.is_complete = not has_more and not is_capped
            listing.suspected_cap = len(page.rows) if is_capped else 0
            break
        sent = following
    return listing if previous else None
