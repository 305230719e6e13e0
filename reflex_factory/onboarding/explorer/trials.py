"""Runs a trial, which makes one call twice and reads the state before, between and after."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from random import Random
from typing import Any

from reflex_factory.envs.mcp.folder import BINARY
from reflex_factory.onboarding.explorer import sql
from reflex_factory.onboarding.explorer.bench import Bench, Result
from reflex_factory.onboarding.explorer.pool import FOLDERS, Pool
from reflex_factory.onboarding.explorer.recipes import Choice, Filler, FromPool, Recipe, Slot
from reflex_factory.onboarding.explorer.tables import tables_of
from reflex_factory.onboarding.explorer.vocabulary import stems
from reflex_factory.schemas.messages import ROOT, ToolCall
from reflex_factory.schemas.placeholders import literal
from reflex_factory.schemas.records import Change

LOOKS_PER_RECIPE = 4


@dataclass(frozen=True)
class Look:
    """A call to a read tool that may show what a write did."""

    call: ToolCall
    # The call's arguments as a read-back trait writes them, in JSON. It is None if the call
    # cannot be made from the write's arguments alone.
    mapping: str | None


@dataclass(frozen=True)
class _Option:
    """A value for a read's slot, with its template in a trait's arguments if it has one."""

    value: Any
    template: Any = None


def _options(
    slot: Slot, filler: Filler, write: Recipe, values: dict[Slot, Any], pool: Pool
) -> Iterator[_Option]:
    """Yield values for one slot of a read, starting with the write's values that belong there."""

    def carried(source: Slot) -> _Option:
        value, name = slot.fitted(values[source]), source.key
        whole = len(source.route) == 1 and value == values[source] and name.isidentifier()
        return _Option(value, f"{{{name}}}" if whole else None)

    if isinstance(filler, FromPool) and filler.key == sql.STATEMENT:
        yield from (
            _Option(statement, literal(statement))
            for statement in pool.values(sql.WHOLE, sql.STATEMENT)
        )
        return
    fitting = [written for written in values if slot.fitted(values[written]) is not None]
    alike = [
        written
        for written in fitting
        if stems(written.key) == stems(slot.key) or dict(write.fillers)[written] == filler
    ]
    yield from map(carried, alike)
    if isinstance(filler, FromPool) and not alike:
        # Try a value from the same record, such as the customer of the rental being closed.
        named = [value for value in values.values() if isinstance(value, str)]
        rows = pool.rows(filler.table, filler.key)
        related = (row[filler.key] for row in rows if any(value in named for value in row.values()))
        yield from (_Option(slot.fitted(value)) for value in islice(related, 1))
    if isinstance(filler, FromPool) and filler.table == FOLDERS:
        yield _Option(ROOT, ROOT)
    if isinstance(filler, Choice):
        yield from (_Option(value, literal(value)) for value in filler.values if not alike)
    else:
        yield from (carried(written) for written in fitting if written not in alike)


def looks_for(
    write: Recipe, values: dict[Slot, Any], reads: list[Recipe], pool: Pool, random: Random
) -> list[Look]:
    """Return calls to `reads` that may show the effect of a write with these values."""
    found: dict[str, Look] = {}
    for read in (recipe for recipe in reads if recipe.tool != write.tool):
        drawn = read.draw(pool, random)
        options = [
            [*_options(slot, filler, write, values, pool)]
            + ([_Option(drawn.values[slot])] if drawn and not isinstance(filler, Choice) else [])
            for slot, filler in read.fillers
        ]
        slots = [slot for slot, _ in read.fillers]
        for chosen in islice(product(*options), LOOKS_PER_RECIPE):
            call = read.call(
                {slot: option.value for slot, option in zip(slots, chosen, strict=True)}
            )
            templates = {slot: option.template for slot, option in zip(slots, chosen, strict=True)}
            mapped = None not in templates.values()
            mapping = json.dumps(read.call(templates).arguments) if mapped else None
            found.setdefault(call.model_dump_json(), Look(call, mapping))
    return list(found.values())


@dataclass(frozen=True)
class State:
    """What can be seen of an environment: its changed data, and the result of each look."""

    changes: list[Change]
    results: list[Result]


async def observe_state(bench: Bench, looks: list[Look]) -> State:
    """Run the looks, and return the state that they and the bench show."""
    results = [await bench.call(look.call) for look in looks]
    return State(await bench.changes(), results)


def row_count(result: Result) -> int:
    return sum(map(len, tables_of(result.text, "").values()))


def _ids(result: Result) -> list[Any]:
    rows = (row for rows in tables_of(result.text, "").values() for row in rows)
    return [value for row in rows for key, value in row.items() if stems(key)[-1:] == ["id"]]


@dataclass(frozen=True)
class Trial:
    """The record of one call and its repeat, with the state around each."""

    recipe: Recipe
    call: ToolCall
    looks: list[Look]
    before: State
    result: Result
    after: State
    repeated: Result
    after_repeat: State
    # Whether the call, and its repeat, changed a Python file's variables. None for other sources.
    # Caches and counters change them too, so that alone is no effect.
    changed_memory: bool | None
    repeat_changed_memory: bool | None

    @property
    def shown_by(self) -> list[tuple[Look, Result, Result]]:
        """Return each look whose result the call changed, with the old and the new result."""
        both = zip(self.looks, self.before.results, self.after.results, strict=True)
        return [(look, old, new) for look, old, new in both if old != new]

    @property
    def changed_files(self) -> bool:
        """Return whether the call changed the files or the database that the bench can read."""
        return self.before.changes != self.after.changes

    @property
    def changed(self) -> bool:
        """Return whether the call changed the data, or the result of any look."""
        return self.before != self.after

    @property
    def steady(self) -> bool:
        """Return whether neither call changed anything, and both gave the same result."""
        return self.before == self.after == self.after_repeat and self.result == self.repeated

    @property
    def repeat_went_unseen(self) -> bool:
        """Return whether nothing showed a second effect, which is not yet proof of none."""
        # A binary file, such as a zip, differs each time that it is saved.
        opaque = bool(self.shown_by) and BINARY in repr(self.after.changes)
        same_files = opaque or self.after.changes == self.after_repeat.changes
        no_new_id = self.repeated.failed or set(_ids(self.repeated)) <= set(_ids(self.result))
        same_results = self.after.results == self.after_repeat.results
        return same_files and no_new_id and same_results and not self.repeat_changed_memory

    @property
    def overwrote(self) -> bool:
        """Return whether reads showed the write with no new row, so that no cap was in play."""
        return self.repeated == self.result and all(
            new.failed or (not old.failed and row_count(new) <= row_count(old))
            for _, old, new in self.shown_by
        )


async def _watched_call(bench: Bench, call: ToolCall) -> tuple[Result, bool | None]:
    """Return the result, and whether the call changed memory, if that can be read."""
    memory = await bench.memory()
    result = await bench.call(call)
    return result, memory != await bench.memory() if memory else None


async def trial_of(bench: Bench, recipe: Recipe, call: ToolCall, looks: list[Look]) -> Trial | None:
    """Run a trial of a call, or return None if the call fails the first time."""
    before = await observe_state(bench, looks)
    result, changed_memory = await _watched_call(bench, call)
    if result.failed:
        return None
    after = await observe_state(bench, looks)
    repeated, repeat_changed_memory = await _watched_call(bench, call)
    return Trial(
        recipe=recipe,
        call=call,
        looks=looks,
        before=before,
        result=result,
        after=after,
        repeated=repeated,
        after_repeat=await observe_state(bench, looks),
        changed_memory=changed_memory,
        repeat_changed_memory=repeat_changed_memory,
    )
