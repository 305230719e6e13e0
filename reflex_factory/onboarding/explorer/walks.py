"""Turns a random walk over explored tools into task templates, with their instructions.

In a walk, each call takes a value from the call before: it may list the bikes, and then rent one of
them. The instruction describes such a value without giving it away.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from reflex_factory.envs.mcp.volatile import FIXED_TIME
from reflex_factory.envs.results import structured
from reflex_factory.envs.source import Source
from reflex_factory.envs.templates import Template
from reflex_factory.onboarding.explorer import sql
from reflex_factory.onboarding.explorer.pool import FILES, Pool
from reflex_factory.onboarding.explorer.recipes import FromPool, Recipe, Slot
from reflex_factory.onboarding.explorer.survey import arguments_as_table
from reflex_factory.onboarding.explorer.tables import LINE, Row, reports_failure, tables_of
from reflex_factory.onboarding.explorer.vocabulary import is_reference, stems, subject, words
from reflex_factory.onboarding.explorer.wording import actions, instruction, request, spoken
from reflex_factory.onboarding.values import is_new_fact, is_short, result_placeholder
from reflex_factory.schemas.messages import PlannedCall, ToolCall
from reflex_factory.schemas.placeholders import literal
from reflex_factory.schemas.trait_rules import carried_over
from reflex_factory.store.hashing import digest

LONGEST_NAME = 48
# These fields describe the call and not the data, so no task asks for them.
ACKNOWLEDGEMENTS = {"message", "ok", "success", "result", "accessed"}
GUESSABLE = ("true", "false", "0", "1")


@dataclass(frozen=True)
class Cell:
    """One value in a result, with what an instruction needs in order to refer to it."""

    table: str
    key: str
    value: Any
    # If the result has several rows, this is another field and value that pick out the row.
    whose: tuple[str, Any] | None
    # Whether it is a top-level field of a JSON result, which a plan can name.
    is_top_level: bool


# The slot that takes a value from the call before, and that value.
Link = tuple[Slot, Cell] | None


def _cells(text: str, tool: str) -> Iterator[Cell]:
    """Yield each value of a result that an instruction could refer to without ambiguity."""
    top = structured(text)
    for table, rows in tables_of(text, subject(tool)).items():
        counts = Counter(item for row in rows for item in row.items())
        for row in rows:
            unique = [item for item in row.items() if counts[item] == 1]
            unique = [item for item in unique if is_short(item[1])]
            unique.sort(key=lambda item: (is_reference(item[0]), not isinstance(item[1], str)))
            for key, value in row.items():
                whose = next((item for item in unique if item[0] != key), None)
                is_top_level = (
                    isinstance(top, dict) and top.get(key) == value and key.isidentifier()
                )
                if len(rows) == 1 or is_top_level or whose:
                    yield Cell(
                        table,
                        key,
                        value,
                        None if len(rows) == 1 or is_top_level else whose,
                        is_top_level,
                    )


@dataclass
class _Walk:
    """The state of a walk in progress: its plan, its wording and its last result."""

    pool: Pool
    row: Row = field(default_factory=dict)
    plan: list[PlannedCall] = field(default_factory=list)
    checks: list[PlannedCall] = field(default_factory=list)
    requests: list[tuple[str, str]] = field(default_factory=list)
    # The values that the instruction states, and those that the agent has already had to find.
    known: list[Any] = field(default_factory=list)
    # The last call's arguments are in `given`, and the values of its result in `cells`.
    given: list[Cell] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    # Whether the last call was a write.
    writes: bool = False

    def store(self, name: str, value: Any) -> str:
        """Store a value in the task's row, and return its placeholder."""
        name = "_".join(words(name)) or "value"
        while self.row.setdefault(name, value) != value:
            name += "_2"
        return f"{{{name}}}"

    def stated(self, name: str, value: Any) -> str:
        """Return the placeholder for a value that the instruction states, and note it as known."""
        self.known.append(value)
        place = self.store(name, value)
        return f'"{place}"' if isinstance(value, str) else place

    def looked_up(self, name: str, cell: Cell) -> str:
        """Return the placeholder for a value that the agent has to find in the last result."""
        # What a write returns may be a fresh id, which differs from task to task.
        fresh = self.writes and cell.is_top_level
        return result_placeholder(cell.key) if fresh else self.store(name, cell.value)

    def reference_to(self, cell: Cell) -> str:
        """Return words that identify a value without stating it, such as "its price"."""
        if not cell.whose:
            return f"its {literal(spoken(cell.key))}"
        key, value = cell.whose
        which = f"the one whose {literal(spoken(key))} is {self.stated(f'whose {key}', value)}"
        return f"the {literal(spoken(cell.key))} of {which}"

    def is_new(self, cell: Cell) -> bool:
        """Return whether the agent could learn this value only from the last result."""
        told = [*self.known, *(cell.whose or ())[1:]]
        return is_new_fact(cell.value, told)


class RecipeWalker:
    """Chains calls by the recipes that the survey has shown to work, and words them as tasks.

    The builder's `SchemaWalker` needs no survey, since it knows the environment's database.
    """

    def __init__(
        self, definition: Source, recipes: dict[Recipe, Recipe | None], pool: Pool, random: Random
    ) -> None:
        """`recipes` maps each recipe to the one that must run before it, or to None."""
        self.recipes, self.calls = recipes, 0
        self._definition, self._pool, self._random = definition, pool, random
        self._tools = {tool.name: tool for tool in definition.tools}

    def _suits(self, slot: Slot, filler: FromPool, cell: Cell) -> bool:
        """Return whether a value from the last call suits a slot, by its name or by its column."""
        key, column = stems(cell.key), self._pool.values(filler.table, filler.key)
        # Only text is matched by value, since small numbers are in every column of ids.
        known = isinstance(cell.value, str) and cell.value in column
        named = stems(f"{cell.table} {cell.key}") == stems(slot.key)
        same_key = key in (stems(filler.key), stems(slot.key))
        fits = known or named or (same_key and (cell.table == filler.table or len(key) > 1))
        return fits and cell.key != LINE and slot.fitted(cell.value) == cell.value

    def _links(self, walk: _Walk) -> list[tuple[Recipe, Link]]:
        """Return each recipe that could come next, with the value that it would take over."""
        used = [step.tool for step in walk.plan]
        unused = {
            recipe: needs for recipe, needs in self.recipes.items() if recipe.tool not in used
        }
        cells = [cell for cell in walk.cells if walk.is_new(cell)]
        if walk.writes:
            cells += walk.given
        links: list[tuple[Recipe, Link]] = [
            (recipe, (slot, cell))
            for recipe in unused
            for slot, filler in recipe.fillers
            if isinstance(filler, FromPool)
            for cell in cells
            if self._suits(slot, filler, cell)
        ]
        return links + [
            (recipe, None) for recipe, needs in unused.items() if needs and needs.tool == used[-1]
        ]

    def _add_step(self, walk: _Walk, recipe: Recipe, link: Link) -> ToolCall | None:
        """Add a step to the walk's plan and wording, and return the call to make.

        Return None if the pool has no values for the recipe.
        """
        given = {link[0]: link[1].value} if link else {}
        if not (draw := recipe.draw(walk.pool, self._random, given)):
            return None
        traits = self._definition.spec.traits(recipe.tool)
        asked = next((row[sql.REQUEST] for row in draw.rows.values() if row.get(sql.REQUEST)), None)
        places, details = {}, []
        for slot, value in draw.values.items():
            if link and slot == link[0] and link[1] not in walk.given:
                role = "" if stems(slot.key) == stems(link[1].key) else spoken(slot.key)
                reference = walk.reference_to(link[1])
                details.append(f"{reference} as the {role}" if role else reference)
                places[slot] = walk.looked_up(slot.key, link[1])
                walk.known.append(value)
            else:
                details.append(f"the {literal(spoken(slot.key))} {walk.stated(slot.key, value)}")
                places[slot] = walk.store(slot.key, value)
        first, second = actions(self._tools[recipe.tool], reads=traits.read_only)
        whole = asked and walk.store(sql.REQUEST, asked)
        walk.requests.append((whole or request(first, details), whole or request(second, details)))
        planned = recipe.call(places)
        walk.plan.append(PlannedCall(tool=recipe.tool, arguments=planned.arguments))
        if traits.read_back and "{result." not in repr(planned.arguments):
            look = carried_over(planned, traits.read_back, self._definition.tools, traits)
            walk.checks.append(PlannedCall(tool=look.name, arguments=look.arguments))
        own = arguments_as_table(recipe, draw.values)
        walk.pool.add(own if traits.writes else {})
        walk.writes = traits.writes
        walk.given = [
            Cell(table, key, value, None, is_top_level=False)
            for table, rows in own.items()
            for key, value in rows[0].items()
        ]
        return recipe.call(draw.values)

    def _facts(self, walk: _Walk) -> list[Cell]:
        """Return the values of the last result that the instruction could ask for."""

        def can_be_asked(cell: Cell) -> bool:
            text = str(cell.value)
            if walk.writes:
                return is_reference(" ".join(stems(cell.key)[-1:])) and not cell.whose
            if cell.key == LINE:
                return text in self._pool.values(FILES, LINE) or len(walk.cells) == 1
            return cell.key.lower() not in ACKNOWLEDGEMENTS and text not in GUESSABLE

        short = [cell for cell in walk.cells if is_short(cell.value)]
        steady = [cell for cell in short if FIXED_TIME not in f"{cell.value} {cell.whose}"]
        return [cell for cell in steady if can_be_asked(cell) and walk.is_new(cell)]

    async def walk(self, first: Recipe, length: int) -> list[Template]:
        """Walk up to `length` calls from the recipe `first`, and return the tasks found.

        There is a template with one row for each call at which a task could end, longest first.
        """
        ends: list[Template] = []
        env, walk = self._definition.open("walk"), _Walk(Pool(self._pool.tables))
        recipe, link = first, None
        while call := self._add_step(walk, recipe, link):
            self.calls += 1
            result = await env.call(call)
            if result.error or reports_failure(result.content):
                break
            walk.cells = list(_cells(result.content, call.name))
            # The closing question adds values, which a longer task must not inherit.
            ended_here = replace(walk, row=dict(walk.row), known=walk.known[:])
            if template := self._template(ended_here):
                ends.append(template)
            if len(walk.plan) == length or not (links := self._links(walk)):
                break
            # Each tool has the same chance, however many values it could take.
            tool = self._random.choice(sorted({option[0].tool for option in links}))
            recipe, link = self._random.choice(
                [option for option in links if option[0].tool == tool]
            )
        return ends[::-1]

    def _template(self, walk: _Walk) -> Template | None:
        """Return the walk so far as a task, or None if it ends in a read with no fact to ask."""
        question, answer = "", []
        if facts := self._facts(walk):
            cell = self._random.choice(facts)
            asked = "what it says" if cell.key == LINE else walk.reference_to(cell)
            question, answer = f"Tell me {asked}.", [walk.looked_up("answer", cell)]
        elif not walk.writes:
            return None
        wordings = [
            instruction(list(requests), question) for requests in zip(*walk.requests, strict=True)
        ]
        name = "-".join(step.tool for step in walk.plan)[:LONGEST_NAME]
        return Template(
            name=f"{name}-{digest(wordings[0], walk.plan, answer)[:4]}",
            rows=[walk.row],
            instruction=list(dict.fromkeys(wordings)),
            plan=walk.plan[:],
            answer=answer,
            checks=walk.checks[:],
        )
