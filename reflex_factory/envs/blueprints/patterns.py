"""Reads an entry under `tasks` into the turns, calls and facts that its tasks will have."""

import re
from dataclasses import dataclass, replace

from reflex_factory.envs.blueprints.expressions import (
    Condition,
    Path,
    Text,
    Value,
    assignment,
    parse_condition,
    parse_path,
    parse_text,
    parse_value,
    split,
)
from reflex_factory.envs.blueprints.format import CaseEntry, PatternEntry, TurnEntry
from reflex_factory.envs.blueprints.picks import Pick, parse_pick
from reflex_factory.envs.blueprints.records import BlueprintError, Field, Kinds, reference_to
from reflex_factory.envs.blueprints.tools import WRITES, Tool

CALL = re.compile(r"(?:(\w+)\s*=\s*)?([\w-]+)\((.*)\)", re.DOTALL)
# The result of a list or a count is treated as a record of this kind.
TOTALS = "_totals"
TOTALS_FIELDS = {"count": Field({"type": "integer"}), "sum": Field({"type": "number"})}


@dataclass(frozen=True)
class Step:
    """A reference call. `name` is what the pattern calls its result."""

    tool: Tool
    arguments: dict[str, Value]
    name: str | None


@dataclass(frozen=True)
class Turn:
    wordings: list[Text]
    steps: list[Step]
    facts: list[Path]
    replies: list[Text]


@dataclass(frozen=True)
class Pattern:
    """One way that a pattern can go. An entry with `cases` gives one of these for each."""

    name: str
    picks: list[Pick]
    turns: list[Turn]
    # The conditions of the cases up to this one. Its own is the last, and only that may hold.
    conditions: list[Condition]
    refuse: bool
    # Its facts are the grounds of a refusal: they must be seen, and need not be said.
    facts_are_grounds: bool = False


def _step(text: str, names: dict[str, Field], kinds: Kinds, tools: dict[str, Tool]) -> Step:
    """Return the step that a text spells, and add its result's name to `names`."""
    if not (call := CALL.fullmatch(text)):
        raise BlueprintError(f"`{text}` must be a call, as in tool(name=value). Put ; between two.")
    result, tool_name, listed = call.groups()
    if not (tool := tools.get(tool_name)):
        raise BlueprintError(f"there is no tool {tool_name}. The tools: {', '.join(tools)}.")
    given, offered = dict(map(assignment, split(listed, ","))), tool.arguments
    extra = tool.spec.parameters["properties"] if tool.entry.schema_ else {}
    needed = {name for name, argument in offered.items() if not argument.optional}
    needed -= dict(tool.presets).keys()
    if wrong := sorted((given.keys() - offered.keys() - extra.keys()) | (needed - given.keys())):
        problem = "has no argument" if wrong[0] in given else "needs the argument"
        raise BlueprintError(f"{tool_name} {problem} {wrong[0]}. It takes: {', '.join(offered)}.")
    arguments = {
        name: parse_value(value, names, kinds, offered[name].field if name in offered else None)
        for name, value in given.items()
    }
    if result in names or (result and not tool.kind):
        raise BlueprintError(f"`{result}` must be a new name, for a call that returns a record.")
    if result and tool.action == "list" and not tool.shows_count:
        raise BlueprintError(
            f"{tool_name} shows no count, so `{result}` has no use. Name a record of a list in "
            "`pick`, or for a count give the tool `wrap`."
        )
    if result:
        is_many = tool.action in ("list", "count")
        names[result] = reference_to(kinds, TOTALS if is_many else tool.kind)
    return Step(tool, arguments, result)


def _turns(
    first: TurnEntry, case: CaseEntry, names: dict[str, Field], kinds: Kinds, tools: dict[str, Tool]
) -> list[Turn]:
    turns = []
    entry: TurnEntry | None = first.model_copy(
        update={
            "do": f"{first.do}; {case.do}",
            "tell": f"{first.tell}; {case.tell}",
            "reply": case.reply or first.reply,
        }
    )
    while entry:
        wordings = [parse_text(wording, names, kinds) for wording in entry.say]
        steps = [_step(text, names, kinds, tools) for text in split(entry.do, ";")]
        facts = [parse_path(text, names, kinds) for text in split(entry.tell, "[;,]")]
        if vague := [fact for fact in facts if fact.field.schema["type"] in ("boolean", "object")]:
            raise BlueprintError(f"`{vague[0].text}` has no one wording. Tell a text or a number.")
        replies = [parse_text(reply, names, kinds) for reply in entry.reply]
        turns.append(Turn(wordings, steps, facts, replies))
        entry = entry.then
    if len({bool(turn.replies) for turn in turns}) > 1:
        raise BlueprintError("only some of its turns have a `reply`. Give one to each, or to none.")
    writes = any(step.tool.action in WRITES for turn in turns for step in turn.steps)
    if not (writes or case.refuse) and not any(turn.facts for turn in turns):
        raise BlueprintError("it changes nothing and tells nothing. Give it a `tell`.")
    if case.refuse and (writes or first.then):
        raise BlueprintError("a case that refuses can have no write and no `then`.")
    return turns


def _with_grounds(pattern: Pattern) -> Pattern:
    """Return a refusal that tells nothing with the stored values that decide it as its facts.

    Without them, an agent that refuses everything unseen would pass.
    """
    turn = pattern.turns[0]
    if not pattern.refuse or turn.facts:
        return pattern
    stored = {pick.name for pick in pattern.picks if pick.sort == "one"}
    deciding = next((case.paths for case in reversed(pattern.conditions) if case.paths), [])
    said = {path for wording in turn.wordings for path in wording.paths}
    grounds = [path for path in deciding if path.root in stored and path.text not in said]
    if not grounds:
        raise BlueprintError("its refusal rests on no stored value. Give that case a `tell`.")
    return replace(pattern, turns=[replace(turn, facts=grounds)], facts_are_grounds=True)


def parse_patterns(
    name: str, entry: PatternEntry, kinds: Kinds, tools: dict[str, Tool]
) -> list[Pattern]:
    """Return an entry's patterns, one for each of its cases."""
    names: dict[str, Field] = {}
    picks: list[Pick] = []
    for text in split(entry.pick, ";"):
        picks.append(pick := parse_pick(text, names, kinds))
        names[pick.name] = pick.field
    kinds = kinds | {TOTALS: TOTALS_FIELDS}
    cases = entry.cases or [CaseEntry()]
    conditions = [parse_condition(case.if_, names, kinds) for case in cases]
    patterns = [
        Pattern(
            f"{name}-{number}" if entry.cases else name,
            picks,
            _turns(entry, case, dict(names), kinds, tools),
            conditions[:number],
            case.refuse,
        )
        for number, case in enumerate(cases, start=1)
    ]
    return [*map(_with_grounds, patterns)]
