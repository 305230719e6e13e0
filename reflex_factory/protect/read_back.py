"""Decides from two reads, one before a write and one after, whether the write is there.

There are three answers. A record is *found* if it is new and shows the write's values. The write is
*absent* if both the read is complete and nothing in it that could be the write's has changed.
Everything else is *unclear*, and releases nothing.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from reflex_factory.envs.results import nodes, scalars, structured
from reflex_factory.protect.calls import Json, Result
from reflex_factory.protect.identity import NUMBER, Value, plain_value, values_of
from reflex_factory.protect.ledger.entry import Baseline
from reflex_factory.protect.pages import Listing
from reflex_factory.protect.tools import Tool
from reflex_factory.schemas.trait_rules import name_words
from reflex_factory.store.hashing import digest

STATEMENT = re.compile(r"(insert (or \w+ )?into|update \S+ set)\b")
LITERAL = re.compile(r"'((?:[^']|'')*)'|(?<!\w)(-?\d+(?:\.\d+)?)\b")
# An id in a line of text, such as O-12 or #7.
ID_IN_TEXT = re.compile(r"(?:\b[A-Za-z]+[-_]?|#)\d[\w-]*")
STATUS_FIELDS = {"status", "state", "outcome", "result"}
FAILURE = re.compile(r"\b(fail|error|declin|reject|denied)\w*")
# A baseline with more records that could be taken for the write is not kept.
MOST_RECORDS = 2000


@dataclass(frozen=True)
class Finding:
    verdict: Literal["found", "absent", "unclear"]
    # The write's record or, if it is unclear, one that may be the write's.
    record: Any = None


def _short_hash(value: Any) -> str:
    return digest(value)[:12]


def _is_id(name: str) -> bool:
    return name_words(name)[-1:] in (["id"], ["uuid"])


def _form(text: str) -> list[bool]:
    return [bool(re.search(kind, text)) for kind in (r"[^\W\d_]", r"\d", "@", " ")]


def _contains(text: str, plain: str) -> bool:
    """Return whether the text holds the value as a whole word or number."""
    if NUMBER.fullmatch(plain):
        numbers = re.findall(r"(?<![\w.#-])-?\d+(?:\.\d+)?(?![\w-])", text)
        return plain in map(plain_value, numbers)
    return plain in text and bool(re.search(rf"(?<![\w-]){re.escape(plain)}(?![\w-])", text))


def _is_rescaled(first: str, second: str) -> bool:
    """Return whether two numbers differ only in scale or sign, as 12.50 and 1250 cents do."""
    return len({Decimal(number).normalize().as_tuple().digits for number in (first, second)}) == 1


def _own_id(record: Any) -> str | None:
    """Return the id that names the record itself, as far as its fields show."""
    if isinstance(record, str):
        found = ID_IN_TEXT.search(record)
        return plain_value(found[0]) if found else None
    names = [name for name in record if _is_id(name)] if isinstance(record, dict) else []
    name = next((name for name in names if len(name_words(name)) == 1), names[0] if names else None)
    return plain_value(record[name]) if name else None


def id_hash(record: Any) -> str:
    """Return a hash of the record's id, or an empty text if it has none."""
    own = _own_id(record)
    return _short_hash(own) if own else ""


def id_in_reply(result: Result) -> str:
    """Return a hash of the id of the record that a write's reply announces."""
    tree = result.data if result.data is not None else structured(result.text)
    if (
        isinstance(tree, dict)
        and len(tree) == 1
        and isinstance(inner := next(iter(tree.values())), dict)
    ):
        tree = inner
    return id_hash(result.text[:1000] if tree is None else tree)


def read_hash(write: Tool, read_arguments: Json) -> str:
    """Return a hash of what a read is asked about this write, without paging arguments."""
    carried = {*write.properties, *write.traits.read_back_arguments}
    return _short_hash({name: value for name, value in read_arguments.items() if name in carried})


class Sought:
    """The values of one write, and how a record compares with them."""

    def __init__(self, tool: Tool, arguments: Json) -> None:
        self._tool = tool
        read_arguments = tool.read_back_arguments(arguments)
        self.read_hash = read_hash(tool, read_arguments)
        self._asked = {plain_value(value) for value in scalars(read_arguments)}
        self._values: list[Value] = []
        for value in values_of(tool, arguments):
            # Of an SQL statement, a read can show only the literals.
            literals = LITERAL.findall(value.plain) if STATEMENT.match(value.plain) else []
            parts = [plain_value(text.replace("''", "'") or number) for text, number in literals]
            self._values += [Value(value.route, part, "exact") for part in parts] or [value]
        self._identifying = [v for v in self._values if v.role in ("exact", "phrase")]

    @staticmethod
    def _fields(record: Any) -> list[tuple[str, str]]:
        """Return each scalar in a record, in plain form, with the name of its field."""
        leaves = ((route, v) for route, v in nodes(record) if not isinstance(v, dict | list | None))
        return [
            (next((key for key in route[::-1] if isinstance(key, str)), ""), plain_value(leaf))
            for route, leaf in leaves
        ]

    @staticmethod
    def _shows(fields: list[tuple[str, str]], value: Value) -> bool:
        """Return whether any of a record's fields holds this value of the write."""
        # A record's id of 5 does not show an amount of 5.
        return any(
            _contains(text, value.plain)
            for name, text in fields
            if _is_id(value.name) or not _is_id(name) or not NUMBER.fullmatch(text)
        )

    def _differing(self, fields: list[tuple[str, str]]) -> list[tuple[Value, str]]:
        """Return the write's values for which the record has a field of that name, but another."""
        return [
            (value, text)
            for value in self._values
            for name, text in fields
            if name_words(name) == name_words(value.name) and not self._shows(fields, value)
        ]

    def is_about_something_else(self, record: Any, *, is_new: bool = False) -> bool:
        """Return whether the record is plainly not this write's, such as another customer's.

        A server may turn a name into an id, so only a value of the same form counts. A quantity
        may be a running sum, so it counts only in a record that is new.
        """
        for value, text in self._differing(self._fields(record)):
            if value not in self._identifying or value.plain in self._asked:
                continue
            if not NUMBER.fullmatch(value.plain) or _is_id(value.name):
                if (
                    _form(text) == _form(value.plain)
                    and text not in value.plain
                    and value.plain not in text
                ):
                    return True
            elif is_new and NUMBER.fullmatch(text) and not _is_rescaled(text, value.plain):
                return True
        return False

    def is_shown_by(self, record: Any) -> bool:
        """Return whether the record has enough of the write's values to be its record."""
        fields = self._fields(record)
        shown = [value for value in self._values if self._shows(fields, value)]
        if not shown and not all(value.plain in self._asked for value in self._values):
            return False
        for value, text in self._differing(fields):
            are_numbers = NUMBER.fullmatch(text) and NUMBER.fullmatch(value.plain)
            if value.plain not in self._asked and not (
                are_numbers and _is_rescaled(text, value.plain)
            ):
                return False
        agreeing = [v for v in self._values if v in shown or v.plain in self._asked]
        missing = [value for value in self._identifying or self._values if value not in agreeing]
        if isinstance(record, dict) and len([v for v in agreeing if v.role != "choice"]) > 1:
            # A record seldom shows every argument, but it does show an amount.
            return not any(
                NUMBER.fullmatch(value.plain) and not _is_id(value.name) for value in missing
            )
        return bool(agreeing) and not missing

    def names(self, own_id: str | None) -> bool:
        """Return whether the write has this id among its arguments, and so changes that record."""
        return any(value.plain == own_id for value in self._values if value.role != "text")

    def reports_failure(self, record: Any) -> bool:
        """Return whether the record's own status says that the write failed."""
        if isinstance(record, dict):
            if any(record.get(name) is False for name in ("success", "ok")):
                return True
            said = [v for name, v in record.items() if STATUS_FIELDS & {*name_words(name)[-1:]}]
            status = " ".join(name_words(json.dumps(said)))
        else:
            status = str(record).casefold()
        # "rejected" is what `reject_claim` is meant to leave.
        meant = " ".join([self._tool.name.casefold(), *(value.plain for value in self._values)])
        return any(found[1] not in meant for found in FAILURE.finditer(status))


def _fingerprints(sought: Sought, listing: Listing) -> list[tuple[str, str, Any]]:
    """Return the records that could be the write's: hashes of id and content, and the record."""
    return [
        (id_hash(record), _short_hash(record), record)
        for record in listing.records
        if not sought.is_about_something_else(record)
    ]


def baseline_of(sought: Sought, listing: Listing | None) -> Baseline:
    """Return what must be kept of the read before a write, to tell its record from older ones."""
    listing = listing or Listing()
    records = [[own, whole] for own, whole, _ in _fingerprints(sought, listing)]
    if len(records) > MOST_RECORDS:
        return Baseline(sought.read_hash, [], is_complete=False)
    return Baseline(sought.read_hash, records, listing.is_complete, listing.suspected_cap)


def finding_of(
    sought: Sought, baseline: Baseline, listing: Listing | None, known_ids: set[str], rivals: int
) -> Finding:
    """Compare a read with the baseline.

    `known_ids` are of records that other writes are known to have made. `rivals` counts the equal
    writes whose records would look the same, and whose ids are not known.
    """
    if listing is None or sought.read_hash != baseline.read_hash:
        return Finding("unclear")
    now = _fingerprints(sought, listing)
    unseen = Counter(whole for _, whole in baseline.records)
    old_ids, id_counts = {own for own, _ in baseline.records}, Counter(own for own, _, _ in now)
    matches, has_changed = [], False
    for own, whole, record in now:
        if unseen[whole] > 0:
            unseen[whole] -= 1
            continue
        has_new_id = bool(own) and own not in old_ids and id_counts[own] == 1
        if has_new_id and own in known_ids:
            continue
        if (
            has_new_id
            and baseline.is_complete
            and sought.is_about_something_else(record, is_new=True)
        ):
            continue
        has_changed = True
        is_older = (
            own in old_ids and id_counts[own] == 1 and own and not sought.names(_own_id(record))
        )
        if not is_older and sought.is_shown_by(record):
            matches.append(record)
    if len(matches) > rivals and baseline.is_complete:
        # A resend with the first call's key can leave a good record beside a failed one.
        return Finding("found", min(reversed(matches), key=sought.reports_failure))
    if has_changed or unseen.total() or not listing.is_complete:
        return Finding("unclear", matches[-1] if matches else None)
    return Finding("absent")
