"""Guesses how to fill in a tool's arguments, trying the likeliest recipes first.

It is a best-first search. The tool's error message decides which argument is changed next.
"""

import heapq
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from reflex_factory.onboarding.explorer import sql
from reflex_factory.onboarding.explorer.pool import FILES, FOLDERS, PATH, RELATIVE, Pool
from reflex_factory.onboarding.explorer.recipes import (
    Choice,
    Filler,
    FromPool,
    MadeUp,
    Recipe,
    Slot,
    slots_of,
)
from reflex_factory.onboarding.explorer.tables import LINE
from reflex_factory.onboarding.explorer.vocabulary import (
    is_reference,
    likely_effect,
    stems,
    subject,
    words,
)
from reflex_factory.onboarding.values import is_plain
from reflex_factory.schemas.messages import ROOT, ToolSpec

SUGGESTED = "suggested for {}"
# From this likeness on, a column is taken to hold what the argument asks for.
MATCHING = 2.0
COLUMNS_TRIED = 6
FEW = 5
# Changing an argument that the refusal names costs this much. Any other change costs 1.
BLAMED = 0.2
UPDATING = {"update", "edit", "patch", "modify"}
FOLDER_WORDS = {"dir", "directory", "folder", "repo", "repository", "root", "cwd"}
PATH_WORDS = {"path", "file", "filename", "filepath", *FOLDER_WORDS}
QUOTED = re.compile(r"""(?<!\w)['"`]([\w./:@+-]{1,40})['"`](?!\w)""")
LISTED = re.compile(r"(?:one of|either|allowed|valid \w+|must be)\W+(\w+(?:(?:,| or|, or) \w+)+)")


def options_in(text: str) -> tuple[str, ...]:
    """Return the values that a description or an error lists, as in "must be open or closed"."""
    listed = LISTED.search(text)
    found = re.split(r", or |, | or ", listed[1]) if listed else QUOTED.findall(text)
    return tuple(dict.fromkeys(found))


def takes_sql(tool: ToolSpec, slot: Slot) -> bool:
    """Return whether an argument's name and description say that it is an SQL statement."""
    about = f"{slot.key} {slot.schema.get('description', '')} {tool.description}"
    named = {"sql", "query", "statement"}.intersection(words(slot.key))
    return bool(named and {"sql", "sqlite", "select"}.intersection(words(about)))


def likeness(tool: ToolSpec, slot: Slot, column: FromPool) -> float:
    """Return a score for how well a column's name suits an argument. `MATCHING` is a good fit."""
    if column.table == SUGGESTED.format(tool.name):
        return 9.0 if column.key == slot.key else 0.0
    own, key, table = (set(stems(name)) for name in (slot.key, column.key, column.table))
    described = set(stems(slot.schema.get("description") or tool.description))
    # For the argument order_id, the column id fits well in orders, and badly in customers.
    qualifiers = own - key
    fits = not qualifiers or bool(qualifiers & table)
    score = (2 if fits else 1) * len(own & key) / max(1, len(key))
    if qualifiers & table:
        score += 1.5 if key <= {"id", "name"} else 0.75
    if table & set(subject(tool.name).split()):
        score += 0.8
    if described & key:
        score += 0.4
    if described & table:
        score += 0.4
    # An argument such as old_text has to quote a line that is in the file.
    if column == FromPool(FILES, LINE) and "old" in own:
        score += 1.5
    return score


def _paths(tool: ToolSpec, slot: Slot, reads: bool) -> list[Filler]:
    """Return the fillers for an argument that names a file or a folder, or [] for any other."""
    own = set(stems(slot.key))
    ends = own & {"source", "destination", "src", "dest"} and PATH_WORDS & set(stems(tool.name))
    if not (own & PATH_WORDS or ends):
        return []
    root: list[Filler] = [Choice((ROOT,))]
    files: list[Filler] = [FromPool(FILES, PATH), FromPool(FILES, RELATIVE)]
    folders = [FromPool(FOLDERS, PATH), *root]
    if own & {"repo", "repository", "root", "cwd"}:
        return root + folders[:1]
    wants_folder = bool(FOLDER_WORDS & (own | set(stems(tool.name)))) and "file" not in own
    old = folders + files if wants_folder else files + folders
    new: list[Filler] = [MadeUp(path="folder" if wants_folder else "file")]
    if reads:
        return old
    return old + new if is_reference(slot.key) else new + old


def fillers_for(tool: ToolSpec, slot: Slot, pool: Pool, reads: bool, files: bool) -> list[Filler]:
    """Return the possible sources of one argument's value, likeliest first.

    `reads` says that the tool is thought to be a read, and `files` that it has a working folder.
    """
    schema = slot.schema
    listed = schema.get("enum") or ([schema["const"]] if "const" in schema else [])
    if choices := tuple(option for option in listed if type(option) in (str, int, float, bool)):
        return [Choice(choices)]
    if slot.type == "boolean":
        return [Choice((True,)), Choice((False,))]
    columns = [FromPool(*column) for column in pool.columns() if not column[0].startswith("sql ")]
    columns = [column for column in columns if slot.fitted(_values(pool, column)[0]) is not None]
    scores = {column: likeness(tool, slot, column) for column in columns}
    ranked = sorted(columns, key=lambda column: -scores[column])[:COLUMNS_TRIED]
    matching: list[Filler] = [column for column in ranked if scores[column] >= MATCHING]
    others = [column for column in ranked if column not in matching]
    suggested = [column for column in ranked if column.table == SUGGESTED.format(tool.name)][:1]
    if takes_sql(tool, slot):
        kinds = [sql.SELECT, sql.WHOLE, *sql.WRITES] if reads else [*sql.WRITES]
        return [
            *(FromPool(kind, sql.STATEMENT) for kind in kinds if kind in pool.tables),
            *suggested,
        ]
    if slot.optional and reads:
        return matching
    if files and slot.type == "string" and (paths := _paths(tool, slot, reads)):
        return paths + matching
    examples = options_in(schema.get("description", "")) if slot.type == "string" else ()
    given = [example for example in schema.get("examples", []) if is_plain(example)]
    named: list[Filler] = [Choice(options) for options in (examples, tuple(given)) if options]
    seen = _values(pool, ranked[0]) if matching else []
    code = next((value for value in seen if re.fullmatch(r"[A-Za-z]+\W?\d+", str(value))), None)
    new: list[Filler] = [MadeUp(like=code)]
    categorical = len(seen) > len(set(seen)) > 1 and len(set(seen)) <= FEW
    refers = is_reference(slot.key) or likely_effect(tool) == "removes"
    if reads or refers or (categorical and slot.type == "string"):
        found = [*matching, *named, *others[:2], *new, *others[2:]]
    else:
        found = [*(named + new if len(examples) > 1 else new + named), *matching, *others]
    return list(dict.fromkeys([*suggested, *found]))


def _values(pool: Pool, column: FromPool) -> list[Any]:
    return pool.values(column.table, column.key)


def _to_update(tool: ToolSpec) -> Slot | None:
    """Return an optional field that a call to an update tool should set, or None.

    An update whose fields are all optional succeeds with none of them, which makes a senseless
    task.
    """
    slots = slots_of(tool)
    if not UPDATING.intersection(words(tool.name)) or sum(not slot.optional for slot in slots) > 1:
        return None
    plain = (s for s in slots if s.optional and s.type == "string" and not is_reference(s.key))
    # A name with a hyphen is an HTTP header.
    return next((slot for slot in plain if slot.key.isidentifier()), None)


class Guesses:
    """Yields recipes for one tool, likeliest first.

    Call `queue_neighbours` after trying each one, or the iteration ends.
    """

    def __init__(self, tool: ToolSpec, pool: Pool, *, reads: bool, files: bool) -> None:
        self._tool = tool
        self._options: dict[Slot, list[Filler | None]] = {}
        needed = _to_update(tool)
        for slot in slots_of(tool):
            found = fillers_for(tool, slot, pool, reads, files)
            usable = [
                filler
                for filler in found
                if not isinstance(filler, FromPool) or _values(pool, filler)
            ]
            # None stands for leaving the argument out.
            if slot == needed:
                self._options[slot] = [*usable[:3], None]
            else:
                self._options[slot] = [None, *usable] if slot.optional else [*usable]
        self._order = count()
        # A guess is a tuple with the index of one option for each slot.
        self._current, self._cost = (0,) * len(self._options), 0.0
        self._queued = {self._current}
        can_fill_all = all(self._options.values())
        self._queue = [(0.0, next(self._order), self._current)] if can_fill_all else []

    def __iter__(self) -> Iterator[Recipe]:
        while self._queue:
            self._cost, _, self._current = heapq.heappop(self._queue)
            pairs = zip(self._options.items(), self._current, strict=True)
            chosen = ((slot, options[at]) for (slot, options), at in pairs)
            yield Recipe(
                self._tool.name, tuple((slot, filler) for slot, filler in chosen if filler)
            )

    def queue_neighbours(self, refusal: str = "", values: dict[Slot, Any] | None = None) -> None:
        """Queue the guesses that differ from the last one in a single slot.

        A slot that the `refusal` mentions is changed first, to values that it lists if there are
        any.
        """
        values = values or {}
        for index, (slot, options) in enumerate(self._options.items()):
            marks = [slot.key, *([str(values[slot])] if slot in values else [])]
            blamed = any(re.search(rf"(?<!\w){re.escape(mark)}(?!\w)", refusal) for mark in marks)
            offered = tuple(option for option in options_in(refusal) if option not in marks)
            following = self._current[index] + 1
            if blamed and len(offered) > 1 and Choice(offered) not in options:
                options.append(Choice(offered))
                self._queue_with(index, len(options) - 1, 0.0)
            if following < len(options):
                self._queue_with(index, following, BLAMED if blamed else 1.0)

    def _queue_with(self, index: int, option: int, cost: float) -> None:
        """Queue the current guess with another option in one slot, unless it was queued before."""
        at = (*self._current[:index], option, *self._current[index + 1 :])
        if at not in self._queued:
            self._queued.add(at)
            heapq.heappush(self._queue, (self._cost + cost, next(self._order), at))


def variations(tool: ToolSpec, recipe: Recipe, pool: Pool) -> Iterator[Recipe]:
    """Yield the recipe with each value of a flag or an enum, and each kind of SQL write.

    Any one of these may turn a read into a write.
    """
    for slot in slots_of(tool):
        if takes_sql(tool, slot):
            kinds = (kind for kind in sql.WRITES if kind in pool.tables)
            yield from (recipe.with_filler(slot, FromPool(kind, sql.STATEMENT)) for kind in kinds)
        options = [True, False] if slot.type == "boolean" else slot.schema.get("enum", [])
        for option in options[: 2 * FEW]:
            if type(option) in (str, int, bool) and option != slot.schema.get("default"):
                yield recipe.with_filler(slot, Choice((option,)))
