"""What the trials show: which tools read, which can be repeated, and which shows each write."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from reflex_factory.envs.results import scalars
from reflex_factory.onboarding.explorer.bench import ServerBench
from reflex_factory.onboarding.explorer.recipes import Seen
from reflex_factory.onboarding.explorer.survey import Findings, Survey
from reflex_factory.onboarding.explorer.tables import terms
from reflex_factory.onboarding.explorer.trials import Trial, looks_for, observed, row_count
from reflex_factory.onboarding.explorer.vocabulary import from_the_verb, stems, vocabulary

LONGEST_QUOTE = 70


@dataclass(frozen=True)
class Trait:
    value: Any
    evidence: str


def quoted(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_QUOTE else f"{line[:LONGEST_QUOTE]}..."


def helper(tool: str, arguments: dict[str, Any]) -> Any:
    """As env.yaml has it. Arguments of the same name need no mapping."""
    mapped = {name: each for name, each in arguments.items() if each != f"{{{name}}}"}
    return {"tool": tool, "arguments": mapped} if mapped else tool


def _reflects_state(survey: Survey, found: Findings) -> bool:
    """A write changed its result, or it gave data that other reads give too."""
    trials = [trial for each in survey.tools.values() for trial in each.trials]
    if any(look.call.name == found.tool.name for each in trials for look, *_ in each.shown_by):
        return True
    elsewhere = set().union(
        *(terms(each.result.text) for each in trials if each.steady and each not in found.trials)
    )
    own = [terms(each.result.text) - terms(each.call.arguments) for each in found.trials]
    return len({frozenset(each) for each in own}) > 1 and any(each & elsewhere for each in own)


def _gives_data(survey: Survey, found: Findings) -> bool:
    """Return whether its results hold more than the one acknowledgement that a write would give."""
    said = {frozenset(terms(t.result.text) - terms(t.call.arguments)) for t in found.trials}
    has_rows = any(row_count(trial.result) > 1 for trial in found.trials)
    asks_nothing = not found.tool.parameters.get("properties")
    return len(said) > 1 or has_rows or asks_nothing or _reflects_state(survey, found)


def read_only(survey: Survey, found: Findings) -> Trait:
    """In doubt it is a write, which costs some kinds of fault and can do no harm."""
    if fatal := survey.bench.fatal.get(found.tool.name):
        return Trait(found.declared_read and not found.effects, quoted(fatal))
    if found.effects:
        trial = found.effects[0]
        where = f"what {trial.shown_by[0][0].call.name} gives" if trial.shown_by else "the data"
        return Trait(False, f"a call changed {where}")
    if not found.trials:
        cause = f"no call succeeded: {quoted(found.refusal)}" if found.refusal else "not tried"
        return Trait(found.declared_read, cause)
    unchanged = f"{len(found.trials)} trials changed nothing that can be seen"
    # On a live server, others may have written between the two calls.
    if survey.bench.isolated(found.tool.name) and not all(each.steady for each in found.trials):
        return Trait(False, "the same call gave another result")
    if found.declared_read:
        return Trait(True, unchanged)
    if survey.memory_is_steady and any(trial.changed_memory for trial in found.trials):
        return Trait(False, "a call changed the file's variables")
    if found.leaning == "reads" and (survey.sees_whole_state or _gives_data(survey, found)):
        return Trait(True, unchanged)
    if survey.sees_whole_state and found.may_be_read and _reflects_state(survey, found):
        return Trait(True, unchanged)
    return Trait(False, f"{unchanged}, but it may act where no read shows it")


def idempotent(survey: Survey, found: Findings) -> Trait:
    """Return whether a repeat is shown to be harmless. That reads stay the same is not enough."""
    effects, known = found.effects, vocabulary()
    if not effects:
        return Trait(False, "no effect was seen, so a second may go unseen too")
    if not all(trial.repeat_went_unseen for trial in effects):
        return Trait(False, "a repeat changed the state again")
    if all(trial.repeated.failed for trial in effects):
        return Trait(True, f"a repeat was refused in {len(effects)} trials")
    verb = next(iter(from_the_verb(found.tool.name)), "")
    if verb in known.sending_verbs:
        return Trait(False, "what it sends may go out again, whatever its state shows")
    if survey.sees_whole_state and all(t.after.changes == t.after_repeat.changes for t in effects):
        return Trait(True, f"a repeat left the whole state as it was in {len(effects)} trials")
    if verb in known.overwriting_verbs and all(trial.overwrote for trial in effects):
        return Trait(True, f"it added no row, and a repeat did the same, in {len(effects)} trials")
    return Trait(False, "no read showed a repeat, but a read may be paged or capped")


def _values_shown(trial: Trial, old: str, new: str) -> int:
    values = {str(each) for each in scalars(trial.call.arguments)}
    return sum(old.count(each) != new.count(each) for each in values)


def read_back(found: Findings, reads: set[str]) -> Trait | None:
    """The look that showed most trials, and most of the values that they wrote."""
    merits: dict[tuple[str, str], list[tuple[int, ...]]] = defaultdict(list)
    for trial in found.effects:
        for look, old, new in trial.shown_by:
            if look.mapping and look.call.name in reads and not (old.failed and new.failed):
                shown = _values_shown(trial, *("" if r.failed else r.text for r in (old, new)))
                safe, aimed = not (old.failed or new.failed), '"{' in look.mapping
                merits[look.call.name, look.mapping].append((1, shown, safe, aimed, -len(new.text)))
    if not merits:
        return None
    totals = {key: [*map(sum, zip(*each, strict=True))] for key, each in merits.items()}
    tool, mapping = best = max(totals, key=totals.__getitem__)
    evidence = f"it showed {len(merits[best])} of {len(found.effects)} writes"
    return Trait(helper(tool, json.loads(mapping)), evidence)


def id_argument(found: Findings) -> Trait | None:
    for slot, filler in found.recipes[0].fillers if found.recipes else ():
        if (
            isinstance(filler, Seen)
            and slot.route == (slot.key,)
            and stems(slot.key)[-1:] == ["id"]
        ):
            return Trait(slot.key, f"it takes the {filler.key} of a known record")
    return None


async def forgets_with_its_files(survey: Survey) -> Trait | None:
    """Whether restoring the folder undoes each write, with no restart."""
    bench, tried = survey.bench, 0
    if not isinstance(bench, ServerBench) or not bench.definition.mcp.folder:
        return None
    await survey.afresh(populated=False)
    for recipe in (r for each in survey.tools.values() if each.effects for r in each.recipes):
        if not (draw := recipe.draw(survey.initial, survey.random)):
            continue
        looks = looks_for(recipe, draw.values, survey.reads, survey.initial, survey.random)
        runs = []
        for _ in range(2):
            before, result = (
                await observed(bench, looks),
                await bench.call(recipe.call(draw.values)),
            )
            after = await observed(bench, looks)
            # Fresh ids differ, so only the extent of the effect is compared.
            sizes = [len(each.text) for each in after.results]
            runs.append((before, result.failed, sizes, len(repr(after.changes))))
            await bench.reset(restart=False)
        if runs[0] != runs[1]:
            return None
        tried += before != after
    return Trait(True, f"restoring the folder undid all {tried} writes tried") if tried else None
