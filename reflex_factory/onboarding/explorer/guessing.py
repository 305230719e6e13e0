"""Guesses at a tool's recipes, the likeliest first. A refusal steers the next guess."""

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
    MadeUp,
    Recipe,
    Seen,
    Slot,
    slots_of,
)
from reflex_factory.onboarding.explorer.tables import LINE
from reflex_factory.onboarding.explorer.vocabulary import (
    is_reference,
    leaning,
    stems,
    subject,
    words,
)
from reflex_factory.schemas.messages import ROOT, ToolSpec

SUGGESTED = "suggested for {}"
# From this likeness on, a column is taken to hold what the argument asks for.
MATCHING = 2.0
COLUMNS_TRIED = 6
FEW = 5
# The cost of a guess that changes what the refusal names, against 1 for any other change.
BLAMED = 0.2
UPDATING = {"update", "edit", "patch", "modify"}
FOLDER_WORDS = {"dir", "directory", "folder", "repo", "repository", "root", "cwd"}
PATH_WORDS = {"path", "file", "filename", "filepath", *FOLDER_WORDS}
QUOTED = re.compile(r"""(?<!\w)['"`]([\w./:@+-]{1,40})['"`](?!\w)""")
LISTED = re.compile(r"(?:one of|either|allowed|valid \w+|must be)\W+(\w+(?:(?:,| or|, or) \w+)+)")


def options_in(text: str) -> tuple[str, ...]:
    listed = LISTED.search(text)
    found = re.split(r", or |, | or ", listed[1]) if listed else QUOTED.findall(text)
    return tuple(dict.fromkeys(found))


def takes_sql(tool: ToolSpec, slot: Slot) -> bool:
    about = f"{slot.key} {slot.schema.get('description', '')} {tool.description}"
    named = {"sql", "query", "statement"}.intersection(words(slot.key))
    return bool(named and {"sql", "sqlite", "select"}.intersection(words(about)))


def likeness(tool: ToolSpec, slot: Slot, column: Seen) -> float:
    if column.table == SUGGESTED.format(tool.name):
        return 9.0 if column.key == slot.key else 0.0
    own, key, table = (set(stems(each)) for each in (slot.key, column.key, column.table))
    described = set(stems(slot.schema.get("description") or tool.description))
    # The id of a customer is no order_id.
    qualifiers = own - key
    fits = not qualifiers or bool(qualifiers & table)
    return (
        (2 if fits else 1) * len(own & key) / max(1, len(key))
        + 1.5 * bool(qualifiers & table) * (1 + (key <= {"id", "name"})) / 2
        + 0.8 * bool(table & set(subject(tool.name).split()))
        + 0.4 * bool(described & key)
        + 0.4 * bool(described & table)
        + 1.5 * (column == Seen(FILES, LINE) and "old" in own)
    )


def _paths(tool: ToolSpec, slot: Slot, reads: bool) -> list[Filler]:
    own = set(stems(slot.key))
    ends = own & {"source", "destination", "src", "dest"} and PATH_WORDS & set(stems(tool.name))
    if not (own & PATH_WORDS or ends):
        return []
    root: list[Filler] = [Choice((ROOT,))]
    files: list[Filler] = [Seen(FILES, PATH), Seen(FILES, RELATIVE)]
    folders = [Seen(FOLDERS, PATH), *root]
    if own & {"repo", "repository", "root", "cwd"}:
        return root + folders[:1]
    wants_folder = bool(FOLDER_WORDS & (own | set(stems(tool.name)))) and "file" not in own
    old = folders + files if wants_folder else files + folders
    new: list[Filler] = [MadeUp(path="folder" if wants_folder else "file")]
    return old if reads else old + new if is_reference(slot.key) else new + old


def fillers_for(tool: ToolSpec, slot: Slot, pool: Pool, reads: bool, files: bool) -> list[Filler]:
    schema = slot.schema
    listed = schema.get("enum") or ([schema["const"]] if "const" in schema else [])
    if choices := tuple(each for each in listed if type(each) in (str, int, float, bool)):
        return [Choice(choices)]
    if slot.type == "boolean":
        return [Choice((True,)), Choice((False,))]
    columns = [Seen(*each) for each in pool.columns() if not each[0].startswith("sql ")]
    columns = [each for each in columns if slot.fitted(_values(pool, each)[0]) is not None]
    scores = {each: likeness(tool, slot, each) for each in columns}
    ranked = sorted(columns, key=lambda each: -scores[each])[:COLUMNS_TRIED]
    matching: list[Filler] = [each for each in ranked if scores[each] >= MATCHING]
    others = [each for each in ranked if each not in matching]
    suggested = [each for each in ranked if each.table == SUGGESTED.format(tool.name)][:1]
    if takes_sql(tool, slot):
        kinds = [sql.SELECT, sql.WHOLE] * reads + [*sql.WRITES]
        return [*(Seen(kind, sql.STATEMENT) for kind in kinds if kind in pool.tables), *suggested]
    if slot.optional and reads:
        return matching
    if files and slot.type == "string" and (paths := _paths(tool, slot, reads)):
        return paths + matching
    examples = options_in(schema.get("description", "")) if slot.type == "string" else ()
    given = [each for each in schema.get("examples", []) if type(each) in (str, int, float)]
    named: list[Filler] = [Choice(each) for each in (examples, tuple(given)) if each]
    seen = _values(pool, ranked[0]) if matching else []
    code = next((each for each in seen if re.fullmatch(r"[A-Za-z]+\W?\d+", str(each))), None)
    new: list[Filler] = [MadeUp(like=code)]
    categorical = len(seen) > len(set(seen)) > 1 and len(set(seen)) <= FEW
    refers = is_reference(slot.key) or leaning(tool) == "removes"
    if reads or refers or (categorical and slot.type == "string"):
        found = [*matching, *named, *others[:2], *new, *others[2:]]
    else:
        found = [*(named + new if len(examples) > 1 else new + named), *matching, *others]
    return list(dict.fromkeys([*suggested, *found]))


def _values(pool: Pool, column: Seen) -> list[Any]:
    return pool.values(column.table, column.key)


def _to_update(tool: ToolSpec) -> Slot | None:
    """An update whose every field is optional succeeds with none, and makes a senseless task."""
    slots = slots_of(tool)
    if not UPDATING.intersection(words(tool.name)) or sum(not each.optional for each in slots) > 1:
        return None
    plain = (s for s in slots if s.optional and s.type == "string" and not is_reference(s.key))
    # A name with a hyphen is an HTTP header.
    return next((each for each in plain if each.key.isidentifier()), None)


class Guesses:
    """Iterate over it, and call `go_on` after each recipe to get those near it."""

    def __init__(self, tool: ToolSpec, pool: Pool, *, reads: bool, files: bool) -> None:
        self._tool = tool
        self._options: dict[Slot, list[Filler | None]] = {}
        needed = _to_update(tool)
        for slot in slots_of(tool):
            found = fillers_for(tool, slot, pool, reads, files)
            usable = [each for each in found if not isinstance(each, Seen) or _values(pool, each)]
            self._options[slot] = (
                [*usable[:3], None] if slot == needed else [*([None] * slot.optional), *usable]
            )
        self._order = count()
        self._at, self._cost = (0,) * len(self._options), 0.0
        self._queued = {self._at}
        self._queue = [(0.0, next(self._order), self._at)] * all(self._options.values())

    def __iter__(self) -> Iterator[Recipe]:
        while self._queue:
            self._cost, _, self._at = heapq.heappop(self._queue)
            pairs = zip(self._options.items(), self._at, strict=True)
            chosen = ((slot, options[at]) for (slot, options), at in pairs)
            yield Recipe(self._tool.name, tuple((slot, each) for slot, each in chosen if each))

    def go_on(self, refusal: str = "", values: dict[Slot, Any] | None = None) -> None:
        """Queues the guesses that differ from the last in one slot."""
        values = values or {}
        for index, (slot, options) in enumerate(self._options.items()):
            marks = [slot.key, *([str(values[slot])] if slot in values else [])]
            blamed = any(re.search(rf"(?<!\w){re.escape(each)}(?!\w)", refusal) for each in marks)
            offered = tuple(each for each in options_in(refusal) if each not in marks)
            following = self._at[index] + 1
            if blamed and len(offered) > 1 and Choice(offered) not in options:
                options.append(Choice(offered))
                self._queue_with(index, len(options) - 1, 0.0)
            if following < len(options):
                self._queue_with(index, following, BLAMED if blamed else 1.0)

    def _queue_with(self, index: int, option: int, cost: float) -> None:
        at = (*self._at[:index], option, *self._at[index + 1 :])
        if at not in self._queued:
            self._queued.add(at)
            heapq.heappush(self._queue, (self._cost + cost, next(self._order), at))


def variations(tool: ToolSpec, recipe: Recipe, pool: Pool) -> Iterator[Recipe]:
    """With each flag, action and kind of statement, since any one may turn a read into a write."""
    for slot in slots_of(tool):
        if takes_sql(tool, slot):
            kinds = (kind for kind in sql.WRITES if kind in pool.tables)
            yield from (recipe.with_filler(slot, Seen(kind, sql.STATEMENT)) for kind in kinds)
        options = [True, False] if slot.type == "boolean" else slot.schema.get("enum", [])
        for option in options[: 2 * FEW]:
            if type(option) in (str, int, bool) and option != slot.schema.get("default"):
                yield recipe.with_filler(slot, Choice((option,)))
