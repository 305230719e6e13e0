"""Makes a task of a walk: calls of which each takes a value from the one before."""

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
from reflex_factory.onboarding.explorer.recipes import Recipe, Seen, Slot
from reflex_factory.onboarding.explorer.survey import arguments_as_table
from reflex_factory.onboarding.explorer.tables import LINE, Row, reports_failure, tables_of
from reflex_factory.onboarding.explorer.vocabulary import is_reference, stems, subject, words
from reflex_factory.onboarding.explorer.wording import actions, instruction, request, spoken
from reflex_factory.schemas.messages import PlannedCall, ToolCall
from reflex_factory.schemas.placeholders import literal
from reflex_factory.schemas.trait_rules import carried_over
from reflex_factory.store.hashing import digest
from reflex_factory.verdicts.facts.mentions import states

LONGEST_FACT = 40
LONGEST_NAME = 48
# Fields that describe the call, and not the data.
ACKNOWLEDGEMENTS = {"message", "ok", "success", "result", "accessed"}
GUESSABLE = ("true", "false", "0", "1")


@dataclass(frozen=True)
class Cell:
    """A value of a result, and how the user can point at it."""

    table: str
    key: str
    value: Any
    # Another field of its row, if the result has several rows.
    whose: tuple[str, Any] | None
    # It is a field at the top of a JSON result, which a plan can name.
    on_top: bool


# The slot that takes a value from the call before, and that value.
Link = tuple[Slot, Cell] | None


def _cells(text: str, tool: str) -> Iterator[Cell]:
    top = structured(text)
    for table, rows in tables_of(text, subject(tool)).items():
        counts = Counter(item for row in rows for item in row.items())
        for row in rows:
            unique = [item for item in row.items() if counts[item] == 1]
            unique = [item for item in unique if len(str(item[1])) <= LONGEST_FACT]
            unique.sort(key=lambda item: (is_reference(item[0]), not isinstance(item[1], str)))
            for key, value in row.items():
                whose = next((item for item in unique if item[0] != key), None)
                on_top = isinstance(top, dict) and top.get(key) == value and key.isidentifier()
                if len(rows) == 1 or on_top or whose:
                    yield Cell(
                        table, key, value, None if len(rows) == 1 or on_top else whose, on_top
                    )


@dataclass
class _Walk:
    pool: Pool
    row: Row = field(default_factory=dict)
    plan: list[PlannedCall] = field(default_factory=list)
    checks: list[PlannedCall] = field(default_factory=list)
    requests: list[tuple[str, str]] = field(default_factory=list)
    # What the instruction says, and what the agent has had to find.
    known: list[Any] = field(default_factory=list)
    # The last call's values, and what it gave.
    given: list[Cell] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    writes: bool = False

    def kept(self, name: str, value: Any) -> str:
        """Puts the value in the task's row, and gives its placeholder."""
        name = "_".join(words(name)) or "value"
        while self.row.setdefault(name, value) != value:
            name += "_2"
        return f"{{{name}}}"

    def said(self, name: str, value: Any) -> str:
        self.known.append(value)
        place = self.kept(name, value)
        return f'"{place}"' if isinstance(value, str) else place

    def found(self, name: str, cell: Cell) -> str:
        # What a write returns may be a fresh id, which differs from task to task.
        fresh = self.writes and cell.on_top
        return f"{{result.{cell.key}}}" if fresh else self.kept(name, cell.value)

    def pointing_at(self, cell: Cell) -> str:
        if not cell.whose:
            return f"its {literal(spoken(cell.key))}"
        key, value = cell.whose
        which = f"the one whose {literal(spoken(key))} is {self.said(f'whose {key}', value)}"
        return f"the {literal(spoken(cell.key))} of {which}"

    def is_news(self, cell: Cell) -> bool:
        told = [*self.known, *(cell.whose or ())[1:]]
        return not states(" ".join(map(str, told)), str(cell.value))


class Walker:
    def __init__(
        self, definition: Source, recipes: dict[Recipe, Recipe | None], pool: Pool, random: Random
    ) -> None:
        """Each recipe comes with the one that must be run before it, if any."""
        self.recipes, self.calls = recipes, 0
        self._definition, self._pool, self._random = definition, pool, random
        self._tools = {tool.name: tool for tool in definition.tools}

    def _takes(self, slot: Slot, filler: Seen, cell: Cell) -> bool:
        key, column = stems(cell.key), self._pool.values(filler.table, filler.key)
        # Small numbers are in every column of ids.
        known = isinstance(cell.value, str) and cell.value in column
        named = stems(f"{cell.table} {cell.key}") == stems(slot.key)
        same_key = key in (stems(filler.key), stems(slot.key))
        fits = known or named or (same_key and (cell.table == filler.table or len(key) > 1))
        return fits and cell.key != LINE and slot.fitted(cell.value) == cell.value

    def _links(self, walk: _Walk) -> list[tuple[Recipe, Link]]:
        used = [step.tool for step in walk.plan]
        unused = {each: needs for each, needs in self.recipes.items() if each.tool not in used}
        cells = [each for each in walk.cells if walk.is_news(each)] + walk.given * walk.writes
        links: list[tuple[Recipe, Link]] = [
            (recipe, (slot, cell))
            for recipe in unused
            for slot, filler in recipe.fillers
            if isinstance(filler, Seen)
            for cell in cells
            if self._takes(slot, filler, cell)
        ]
        return links + [
            (each, None) for each, needs in unused.items() if needs and needs.tool == used[-1]
        ]

    def _add(self, walk: _Walk, recipe: Recipe, link: Link) -> ToolCall | None:
        given = {link[0]: link[1].value} if link else {}
        if not (draw := recipe.draw(walk.pool, self._random, given)):
            return None
        traits = self._definition.spec.traits(recipe.tool)
        asked = next((row[sql.REQUEST] for row in draw.rows.values() if row.get(sql.REQUEST)), None)
        places, details = {}, []
        for slot, value in draw.values.items():
            if link and slot == link[0] and link[1] not in walk.given:
                role = "" if stems(slot.key) == stems(link[1].key) else spoken(slot.key)
                details.append(walk.pointing_at(link[1]) + f" as the {role}" * bool(role))
                places[slot] = walk.found(slot.key, link[1])
                walk.known.append(value)
            else:
                details.append(f"the {literal(spoken(slot.key))} {walk.said(slot.key, value)}")
                places[slot] = walk.kept(slot.key, value)
        first, second = actions(self._tools[recipe.tool], reads=traits.read_only)
        whole = asked and walk.kept(sql.REQUEST, asked)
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
            Cell(table, key, value, None, on_top=False)
            for table, rows in own.items()
            for key, value in rows[0].items()
        ]
        return recipe.call(draw.values)

    def _facts(self, walk: _Walk) -> list[Cell]:
        def can_be_asked(cell: Cell) -> bool:
            text = str(cell.value)
            if walk.writes:
                return is_reference(" ".join(stems(cell.key)[-1:])) and not cell.whose
            if cell.key == LINE:
                return text in self._pool.values(FILES, LINE) or len(walk.cells) == 1
            return cell.key.lower() not in ACKNOWLEDGEMENTS and text not in GUESSABLE

        short = [each for each in walk.cells if len(str(each.value)) <= LONGEST_FACT]
        steady = [each for each in short if FIXED_TIME not in f"{each.value} {each.whose}"]
        return [each for each in steady if can_be_asked(each) and walk.is_news(each)]

    async def walk(self, first: Recipe, length: int) -> list[Template]:
        """A template with one row for each call at which it could end, the longest first."""
        ends: list[Template] = []
        env, walk = self._definition.open("walk"), _Walk(Pool(self._pool.tables))
        recipe, link = first, None
        while call := self._add(walk, recipe, link):
            self.calls += 1
            result = await env.call(call)
            if result.error or reports_failure(result.content):
                break
            walk.cells = list(_cells(result.content, call.name))
            ends += filter(
                None, [self._template(replace(walk, row=dict(walk.row), known=walk.known[:]))]
            )
            if len(walk.plan) == length or not (links := self._links(walk)):
                break
            # Each tool has the same chance, however many values it could take.
            tool = self._random.choice(sorted({each[0].tool for each in links}))
            recipe, link = self._random.choice([each for each in links if each[0].tool == tool])
        return ends[::-1]

    def _template(self, walk: _Walk) -> Template | None:
        question, answer = "", []
        if facts := self._facts(walk):
            cell = self._random.choice(facts)
            asked = "what it says" if cell.key == LINE else walk.pointing_at(cell)
            question, answer = f"Tell me {asked}.", [walk.found("answer", cell)]
        elif not walk.writes:
            return None
        wordings = [instruction(list(each), question) for each in zip(*walk.requests, strict=True)]
        name = "-".join(step.tool for step in walk.plan)[:LONGEST_NAME]
        return Template(
            name=f"{name}-{digest(wordings[0], walk.plan, answer)[:4]}",
            rows=[walk.row],
            instruction=list(dict.fromkeys(wordings)),
            plan=walk.plan[:],
            answer=answer,
            checks=walk.checks[:],
        )
