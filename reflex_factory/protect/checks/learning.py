"""Learns rules from clean runs. A rule needs enough runs behind it to seldom fail on a new one."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from reflex_factory.envs.results import form_of, is_number
from reflex_factory.protect.checks.doubts import Memory, differences, is_near
from reflex_factory.protect.checks.reading import (
    ROOT,
    Place,
    Reading,
    holds,
    same,
    size_of,
    type_of,
)
from reflex_factory.schemas.guard_rules import FieldRule, Rules, ToolRules
from reflex_factory.store.scrubbing import HIDDEN

# Results that a rule must have held on.
SUPPORT = 3
SAMPLES_PER_TOOL = 2000
MOST_CHOICES = 8
MOST_KNOWN = 200
LONGEST_VALUE = 200


@dataclass
class _Sample:
    reading: Reading
    latest: dict[str, Any]


@dataclass
class _Tool:
    samples: list[_Sample] = field(default_factory=list)
    volatile: set[str] = field(default_factory=set)


def _always(outcomes: Iterable[bool], support: int = SUPPORT) -> bool:
    found = list(outcomes)
    return len(found) >= support and all(found)


def _closed_set(per_result: list[set[Any]]) -> list[Any]:
    """Return the values seen if no others are to be expected, or else an empty list.

    A value that came only once suggests that more will come (the Good-Turing estimate).
    """
    counts = Counter(value for values in per_result for value in values)
    closed = 0 < len(counts) <= MOST_CHOICES and min(counts.values()) > 1
    return sorted(counts, key=str) if closed and len(per_result) >= SUPPORT * len(counts) else []


def _bounds(sizes: list[float], *, lengths: bool) -> dict[str, float]:
    """Return the range seen, widened by twice the gap to be expected past each end."""
    distinct = sorted(set(sizes))
    low, high = distinct[0], distinct[-1]
    if len(sizes) < SUPPORT or not math.isfinite(high - low):
        return {}
    if lengths:
        return {"min": low} if low and sizes.count(low) > 1 else {}
    margin = 2 * (high - low) / max(1, len(distinct) - 1)
    lowest = low - max(margin if sizes.count(low) == 1 else 0, abs(low) / 10)
    highest = high + max(margin if sizes.count(high) == 1 else 0, abs(high) / 10)
    return {"min": round(max(lowest, 0) if low >= 0 else lowest, 4), "max": round(highest, 4)}


def _related(places: list[Place], holds_for: Callable[[Any, Any], bool]) -> list[str]:
    """Return the neighbouring number fields with which this one always had the relation."""
    numbers = [place for place in places if is_number(place.value)]
    return [
        name
        for name in (numbers[0].beside if numbers else ())
        if any(place.beside.get(name) != place.value for place in numbers)
        and _always(
            (
                is_number(other := place.beside.get(name)) and holds_for(place.value, other)
                for place in numbers
            ),
            3 * SUPPORT,
        )
    ]


def _small(value: Any) -> bool:
    return len(str(value)) <= LONGEST_VALUE


def _known(samples: list[_Sample], path: str) -> dict[str, Any]:
    """Return the field's value for each request, if repeated requests always got the same."""
    table: dict[str, Any] = {}
    for sample in samples:
        value = sample.reading.single[path]
        if (
            HIDDEN in sample.reading.request
            or not _small(value)
            or not same(table.setdefault(sample.reading.request, value), value)
        ):
            return {}
    return dict(list(table.items())[:MOST_KNOWN]) if len(samples) - len(table) >= 2 else {}


def _agreements(samples: list[_Sample], path: str) -> list[str]:
    """Return the earlier fields and arguments that this field always equalled.

    Equal constants are a coincidence, so the agreeing values must have varied.
    """
    pairs = defaultdict(list)
    for sample in samples:
        for source, value in sample.latest.items():
            pairs[source].append((sample.reading.single[path], value))
    return [
        source
        for source, found in pairs.items()
        if _always(same(*pair) for pair in found) and len({str(ours) for ours, _ in found}) > 2
    ]


def _field_rule(tool: _Tool, path: str) -> FieldRule:
    """Return the rule that all samples of one field support."""
    samples = [sample for sample in tool.samples if path in sample.reading.fields]
    groups = [sample.reading.fields[path] for sample in samples]
    places = [place for group in groups for place in group]
    rule: dict[str, Any] = {"volatile": path in tool.volatile}
    if any(HIDDEN in str(place.value) for place in places if not isinstance(place.value, dict)):
        # What was scrubbed says nothing about the real values.
        return FieldRule.model_validate(rule)
    rule["echoes"] = next(
        (
            name
            for name in dict.fromkeys(
                name for sample in samples for name in sample.reading.arguments
            )
            if _always(
                (
                    holds(place.value, sample.reading.arguments[name])
                    for sample, group in zip(samples, groups, strict=True)
                    for place in group
                    if name in sample.reading.arguments
                ),
                2,
            )
        ),
        None,
    )
    singles = [sample for sample in samples if path in sample.reading.single]
    if len(samples) >= SUPPORT:
        rule["type"] = sorted({type_of(place.value) for place in places})
        named = path != ROOT and not path.endswith(("[]", "*"))
        rule["required"] = named and not any(sample.reading.lacks(path) for sample in tool.samples)
    if not rule["echoes"]:
        rule["agrees_with"] = _agreements(singles, path)
        rule["known"] = {} if "[]" in path else _known(singles, path)
    if not (rule["echoes"] or rule["agrees_with"]):
        texts = [
            {place.value for place in group if isinstance(place.value, str)} for group in groups
        ]
        if rule.get("type") == ["text"] and all(_small(place.value) for place in places):
            rule["one_of"] = _closed_set(texts) if len(samples) >= 4 * SUPPORT else []
        if not rule.get("one_of") and path != ROOT:
            rule["forms"] = _closed_set([set(map(form_of, seen)) for seen in texts if seen])
        sizes = [size for place in places if (size := size_of(place.value)) is not None]
        if sizes and len(samples) >= SUPPORT:
            rule |= _bounds(sizes, lengths=isinstance(places[0].value, list))
        rule["near"] = _related(places, is_near)
        rule["at_most"] = _related(places, lambda value, other: value <= other)
    return FieldRule.model_validate(rule)


def learn_rules(runs: Iterable[list[Reading]], read_only: Callable[[str], bool]) -> Rules:
    """Learn rules for every tool. Each run is one episode's successful calls, in order."""
    tools: dict[str, _Tool] = defaultdict(_Tool)
    for run in runs:
        memory = Memory()
        for reading in run:
            tool = tools[reading.tool]
            if before := memory.earlier(reading):
                tool.volatile.update(differences(ToolRules(), reading, before))
            if len(tool.samples) < SAMPLES_PER_TOOL:
                tool.samples.append(_Sample(reading, dict(memory.latest)))
            memory.add(reading, read_only=read_only(reading.tool))
    learned = {}
    for name, tool in sorted(tools.items()):
        paths = dict.fromkeys(path for sample in tool.samples for path in sample.reading.fields)
        rules = {path: _field_rule(tool, path) for path in paths}
        fields = {path: rule for path, rule in rules.items() if rule != FieldRule()}
        learned[name] = ToolRules(read_only=read_only(name), fields=fields)
    return Rules(tools=learned)
