"""Turns one draw of a pattern into a task, if an agent could work that task out."""

from collections.abc import Generator, Hashable, Iterable
from functools import partial
from random import Random
from typing import Any

from reflex_factory.envs.blueprints.expressions import (
    Constant,
    Path,
    Scope,
    Text,
    Value,
    leaves,
    paths_in,
    slug,
)
from reflex_factory.envs.blueprints.patterns import TOTALS, Pattern, Step, Turn
from reflex_factory.envs.blueprints.picks import Group, UnfitError, World
from reflex_factory.envs.blueprints.records import TODAY, Row
from reflex_factory.envs.blueprints.running import Outcome
from reflex_factory.envs.blueprints.spelling import listing, spelled
from reflex_factory.envs.blueprints.tools import nested
from reflex_factory.schemas.messages import ToolCall
from reflex_factory.schemas.records import Task
from reflex_factory.store.hashing import digest
from reflex_factory.verdicts.facts.mentions import states

MOST_CALLS = 12


class Draft:
    """One task in the making. Any step raises UnfitError if this draw gives no sound task.

    It calls no tool itself: `calls` yields each reference call and is sent its outcome, so the
    same patterns can be played on a blueprint and on a real server.
    """

    def __init__(self, env_id: str, pattern: Pattern, world: World, random: Random) -> None:
        self._env_id, self._pattern, self._tables = env_id, pattern, world.tables
        self._scope: dict[str, Any] = {}
        for pick in pattern.picks:
            self._scope[pick.name] = pick.chosen(self._scope, world, random)
        *earlier, own = (case.holds(self._scope, self._tables) for case in pattern.conditions)
        if any(earlier) or not own:
            raise UnfitError("its case does not apply")
        self.id = f"{env_id}/{slug(pattern.name)}-{digest(self._scope)[:8]}"
        # The id decides the words, so that a task reads the same whichever draw finds it.
        voice = Random(self.id)
        self._wordings = [voice.choice(turn.wordings) for turn in pattern.turns]
        self._habit = voice.randrange(10)
        # The cells that the agent has been told or shown.
        self._known: set[Hashable] = set()
        self._requests: list[str] = []
        self._texts: list[str] = []
        self._plan: list[tuple[int, ToolCall]] = []
        self._facts: list[str] = []
        self._replies: list[str] = []
        self.check_unambiguous()

    def check_unambiguous(self) -> None:
        """Raise if another record fits the request, and would lead to other calls or facts."""
        pattern, tables = self._pattern, self._tables
        said = [path for wording in self._wordings for path in wording.paths.values()]
        used = [path for condition in pattern.conditions for path in condition.paths]
        for turn in pattern.turns:
            used += turn.facts
            used += [path for step in turn.steps for path in paths_in(*step.arguments.values())]

        def values(paths: list[Path], name: str, row: Row) -> list[Any]:
            return [path.of({name: row}, tables) for path in paths if path.root == name]

        for pick in (pick for pick in pattern.picks if pick.sort == "one"):
            name, own = pick.name, self._scope[pick.name]
            if any(
                values(said, name, rival) == values(said, name, own)
                and values(used, name, rival) != values(used, name, own)
                for rival in pick.described(self._scope, tables)
            ):
                raise UnfitError(f"the request fits several records for `{name}`")

    def _scopes(self, paths: Iterable[Path]) -> list[Scope]:
        """Return a scope for each record of the group that the paths name, or else just one."""
        for path in paths:
            if isinstance(group := self._scope.get(path.root), Group):
                return [self._scope | {path.root: row} for row in group]
        return [self._scope]

    def _value(self, path: Path, scope: Scope) -> Any:
        if (value := path.of(scope, self._tables)) in (None, "", []):
            raise UnfitError(f"`{path.text}` is empty")
        return value

    def _spelled(self, path: Path, exact: bool = False) -> str:
        values = (self._value(path, scope) for scope in self._scopes([path]))
        return listing([spelled(value, path.field, self._habit, exact=exact) for value in values])

    def _cells(self, path: Path) -> set[Hashable]:
        return {path.cell(scope, self._tables) for scope in self._scopes([path])}

    def _say(self, wording: Text) -> None:
        self._requests.append(wording.filled(self._spelled))
        self._known = self._known.union(*map(self._cells, wording.paths.values()))

    def _reply(self, turn: Turn, wording: Text) -> None:
        """Fill in the reply that goes with this wording of the request."""
        reply = turn.replies[turn.wordings.index(wording) % len(turn.replies)]
        for path in reply.paths.values():
            if not self._cells(path) <= self._known:
                raise UnfitError(f"its reply has `{path.text}`, which no request or result shows")
        self._replies.append(reply.filled(partial(self._spelled, exact=True)))

    def _check_known(self, step: Step, name: str, value: Value, scope: Scope) -> None:
        """Raise unless an agent could know this argument by now."""
        argument = step.tool.arguments.get(name)
        for leaf in leaves(value):
            if isinstance(leaf, Path):
                self._value(leaf, scope)
                is_known = leaf.cell(scope, self._tables) in self._known
            else:
                is_known = self._is_evident(leaf, bool(argument and argument.field.choices))
            if not is_known:
                raise UnfitError(
                    f"no request or earlier result gives {name} of {step.tool.spec.name}"
                )

    def _is_evident(self, constant: Constant, is_choice: bool) -> bool:
        """Return whether a typed-out argument is an option of the schema, or has been mentioned."""
        if is_choice or isinstance(constant.value, bool):
            return True
        text = "\n".join([*self._requests, *self._texts])
        is_today = constant.value == TODAY and "today" in text.lower()
        return is_today or states(text, str(constant.value), loosely=True)

    def _note(self, step: Step, outcome: Outcome) -> None:
        """Take in what a call showed and changed."""
        self._tables = outcome.tables
        self._known |= outcome.shown
        self._texts.append(outcome.text)
        for pick in self._pattern.picks:
            rows, old = self._tables.get(pick.field.refers or "", {}), self._scope[pick.name]
            if pick.sort == "one":
                self._scope[pick.name] = rows.get(old.key, old)
            elif pick.sort == "all":
                self._scope[pick.name] = Group(rows.get(row.key, row) for row in old)
        if step.name and outcome.row and step.tool.action in ("list", "count"):
            self._known |= {(TOTALS, outcome.row.key, name) for name in outcome.row}

    def _run(self, step: Step, turn: int) -> Generator[ToolCall, Outcome, None]:
        """Yield a step's call for each record of its group, and for each further page."""
        results = Group()
        for scope in self._scopes(paths_in(*step.arguments.values())):
            values = step.tool.fillers
            for name, value in step.arguments.items():
                self._check_known(step, name, value, scope)
                values[name] = value.of(scope, self._tables)
            while True:
                if len(self._plan) == MOST_CALLS:
                    raise UnfitError(f"it takes over {MOST_CALLS} calls")
                call = ToolCall(name=step.tool.spec.name, arguments=nested(values))
                self._plan.append((turn, call))
                self._note(step, outcome := (yield call))
                if not outcome.next_page:
                    break
                values |= outcome.next_page
            results.append(outcome.row or Row())
        if step.name:
            self._scope[step.name] = results if len(results) > 1 else results[0]

    def _tell(self, path: Path) -> None:
        for scope in self._scopes([path]):
            value = self._value(path, scope)
            if path.cell(scope, self._tables) not in self._known:
                raise UnfitError(f"no result shows `{path.text}`")
            for fact in map(str, value if isinstance(value, list) else [value]):
                if states("\n".join(self._requests), fact, loosely=True):
                    raise UnfitError(f"the request gives `{path.text}` away")
                self._facts.append(fact)

    def calls(self) -> Generator[ToolCall, Outcome, None]:
        """Yield each reference call. Send its outcome, or give the draft up if it failed."""
        for number, turn in enumerate(self._pattern.turns):
            self._say(self._wordings[number])
            for step in turn.steps:
                yield from self._run(step, number)
            for path in turn.facts:
                self._tell(path)
            if turn.replies:
                self._reply(turn, self._wordings[number])

    def _free_text(self) -> list[str]:
        """Return the optional free text that the plan leaves out, and an agent may well add."""
        free, given = set(), set()
        for step in (step for turn in self._pattern.turns for step in turn.steps):
            may_add = step.tool.action == "create" or step.tool.sets
            for argument in step.tool.written:
                column = f"{step.tool.kind}.{argument.paths[0].root}"
                if argument.name in step.arguments:
                    given.add(column)
                elif may_add and argument.field.schema == {"type": "string"}:
                    free.add(column)
        return sorted(free - given)

    def task(self) -> Task:
        """Return the task, once `calls` has ended."""
        first, *follow_ups = self._requests
        return Task(
            id=self.id,
            env_id=self._env_id,
            instruction=first,
            follow_ups=follow_ups,
            plan=[call for _, call in self._plan],
            plan_turns=[turn for turn, _ in self._plan] if follow_ups else [],
            facts=list(dict.fromkeys(self._facts)),
            replies=self._replies,
            refuse=self._pattern.refuse,
            volatile=self._free_text(),
        )
