"""Detects an answer that gives a fact for the wrong subject, as in two swapped balances.

A label is a word that stands for a fact: its field's name, or its subject. Labels and facts are
paired in the way that reads most easily. A swap is then either a cycle of wrong pairs, or one wrong
pair that is too close to be read in any other way. In doubt, there is no swap.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, groupby, pairwise

from reflex_factory.schemas.messages import Message, ToolCall
from reflex_factory.verdicts.facts.folding import UNSPACED
from reflex_factory.verdicts.facts.mentions import mentions, plain, states
from reflex_factory.verdicts.facts.pasted import parsed, records

# Each label, with the facts that it stands for.
Labels = dict[str, set[str]]

_LONGEST_LABEL = 80
_SENTENCE_END = re.compile(r"[\n;!?\u3002\uff1b\uff01\uff1f]|(?<!\b[Ee]xt)(?<!\bNo)\.\s")
_COMMA = re.compile(r"[,|/\uff0c\u3001\u060c]")
# A conjunction that is missing here can only make a swap less certain.
_CONJUNCTION = re.compile(
    r"\b(?:and|but|while|whereas|y|e|et|und|en|och|og|i|ve|dan|и|và|और|و)\b|[&和与及と와과]",
    re.IGNORECASE,
)
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W_{UNSPACED}]+")
_NAMED_VALUE = re.compile(r"\b([A-Za-z_]\w{0,40})(?:=|: )([^\s,;|]+)")
_IDIOM = re.compile(r"\bfor (?:your |future )?reference\Z", re.IGNORECASE)
_VAGUE = {"new", "the", "number", "name", "value", "result", "data", "text", "total", "order"}


@dataclass(frozen=True)
class _Marker:
    """A span of the answer that is a fact, or a label that stands for some facts."""

    start: int
    end: int
    facts: frozenset[str]
    is_label: bool


# A label, and the fact that is attached to it.
Pair = tuple[_Marker, _Marker]


@dataclass
class _FactContext:
    """Holds the fields in which tools gave a fact, and the values that came with it."""

    fields: set[str]
    subjects: dict[str, set[str]]


def _context_of(fact: str, exchanges: list[tuple[ToolCall, Message]]) -> _FactContext:
    """Return the fields and subjects of a fact, from the calls whose results state it."""
    context = _FactContext(set(), defaultdict(set))
    for call, result in exchanges:
        if result.error or not states(result.content, fact):
            continue
        value = parsed(result.content)
        if value is None:
            value = [dict(_NAMED_VALUE.findall(line)) for line in result.content.splitlines()]
        related = list(records(call.arguments))
        for record in records(value):
            if fields := {key for key, text in record.items() if states(text, fact)}:
                context.fields |= {key for key in fields if states(fact, record[key])}
                related.append({key: record[key] for key in record.keys() - fields})
        for record in related:
            for key, text in record.items():
                # A small number is more often a count than a name.
                if 1 < len(text) <= _LONGEST_LABEL and not re.fullmatch(r"\d\d|True|False", text):
                    context.subjects[key].add(text)
    return context


def _field_labels(contexts: dict[str, _FactContext]) -> Labels:
    """Return labels made from the names of the facts' fields, such as "size"."""
    labels: Labels = defaultdict(set)
    known = {fact for fact, context in contexts.items() if context.fields}
    for fact in known:
        for field in contexts[fact].fields:
            spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", field).lower()
            words = {word for word in spaced.split() if len(word) > 2} - _VAGUE
            for word in words | {word.removesuffix("s") for word in words if len(word) > 3}:
                labels[word].add(fact)
    # A fact that came in prose has no field, so any of these words may be its name too.
    unknown = contexts.keys() - known
    return {
        label: facts | {fact for fact in unknown if any(_alike(fact, owner) for owner in facts)}
        for label, facts in labels.items()
    }


def _alike(first: str, second: str) -> bool:
    """Return whether two values both have letters, or both have none."""
    return any(map(str.isalpha, first)) == any(map(str.isalpha, second))


def _subject_labels(contexts: dict[str, _FactContext]) -> Labels:
    """Return labels made from the values that tell the facts apart, such as owners' names."""
    distinguishing_keys: set[str] = set()
    for (first, first_context), (second, second_context) in combinations(contexts.items(), 2):
        # A size and a token are told apart by what they are, whichever objects the calls named.
        if not first_context.fields & second_context.fields and not _alike(first, second):
            continue
        for key in first_context.subjects.keys() & second_context.subjects.keys():
            first_values, second_values = first_context.subjects[key], second_context.subjects[key]
            if first_values - second_values and second_values - first_values:
                distinguishing_keys.add(key)
    labels: Labels = defaultdict(set)
    for fact, context in contexts.items():
        for key in distinguishing_keys:
            for value in context.subjects.get(key, ()):
                # People are also called by one of their names.
                names = value.split() if value.istitle() else []
                for label in (value, *(name for name in names if name[1:].isalpha())):
                    labels[plain(label)].add(fact)
    return labels


def _markers(answer: str, facts: list[str], labels: Labels) -> list[_Marker]:
    """Return the facts and labels in the answer, in order and without overlaps."""
    found = [
        _Marker(*span, frozenset([fact]), False)
        for fact in facts
        for span in mentions(answer, fact)
    ] + [
        _Marker(*span, frozenset(owners), True)
        for label, owners in labels.items()
        for span in mentions(answer, label)
        if not _IDIOM.search(answer, max(0, span[0] - 16), span[1])
    ]
    markers: list[_Marker] = []
    for marker in sorted(found, key=lambda item: (item.start, -item.end, item.is_label)):
        if not markers or marker.start >= markers[-1].end:
            markers.append(marker)
    return markers


def _gap(answer: str, first: _Marker, second: _Marker) -> str:
    """Return the text between two markers."""
    return answer[min(first.end, second.end) : max(first.start, second.start)]


def _separates(gap: str) -> bool:
    """Return whether a gap has a comma, a conjunction or the end of a sentence."""
    return any(pattern.search(gap) for pattern in (_COMMA, _CONJUNCTION, _SENTENCE_END))


def _word_count(gap: str) -> int:
    return len(_WORD.findall(_CONJUNCTION.sub(" ", gap)))


def _has_labels_and_facts(sentence: list[_Marker]) -> bool:
    return len({marker.is_label for marker in sentence}) == 2


def _passages(answer: str, markers: list[_Marker]) -> Iterator[list[_Marker]]:
    """Yield the markers of each sentence.

    Neighbouring sentences with only labels or only facts go together, as a heading and its lines
    do.
    """
    sentences = [markers[:1]]
    for before, marker in pairwise(markers):
        gap = _gap(answer, before, marker)
        repeated = (before.facts, before.is_label) == (marker.facts, marker.is_label)
        if _SENTENCE_END.search(gap):
            sentences.append([marker])
        elif repeated and not _separates(gap):
            start = sentences[-1].pop().start
            sentences[-1].append(_Marker(start, marker.end, marker.facts, marker.is_label))
        else:
            sentences[-1].append(marker)
    for has_both, group in groupby(sentences, _has_labels_and_facts):
        if has_both:
            yield from group
        else:
            yield [marker for sentence in group for marker in sentence]


def _is_right(pair: Pair) -> bool:
    return pair[1].facts <= pair[0].facts


def _parallel(answer: str, first: list[_Marker], second: list[_Marker]) -> bool:
    """Return whether two lists match item by item, as in "A and B have x and y" or a table."""
    gaps = [
        [_gap(answer, *neighbours) for neighbours in pairwise(side)] for side in (first, second)
    ]
    every = [*gaps[0], *gaps[1]]
    if any(
        _SENTENCE_END.search(gap) or not _separates(gap) or _word_count(gap) > 2 for gap in every
    ):
        return False
    if all("|" in gap for gap in every):
        return True
    if _SENTENCE_END.search(_gap(answer, first[-1], second[0])):
        return False
    return all(_CONJUNCTION.search(side[-1]) or not _word_count(side[-1]) for side in gaps)


def _pairs(answer: str, passage: list[_Marker], most: int) -> list[Pair]:
    """Pair the labels and facts of a passage, by dynamic programming.

    The best pairing has the most pairs, then the fewest across a separator, then the fewest wrong.
    """
    costs = [(0, 0, 0)]
    steps: list[tuple[int, list[Pair]]] = [(0, [])]
    for end in range(1, len(passage) + 1):
        costs.append(costs[-1])
        steps.append((end - 1, []))
        for size in range(1, min(most, end // 2) + 1):
            start = end - 2 * size
            first, second = passage[start : start + size], passage[start + size : end]
            labels, facts = (first, second) if first[0].is_label else (second, first)
            if not all(marker.is_label for marker in labels) or any(
                marker.is_label for marker in facts
            ):
                continue
            pairs = list(zip(labels, facts, strict=True))
            wrong = sum(not _is_right(pair) for pair in pairs)
            if size > 1 and wrong and not _parallel(answer, first, second):
                continue
            broken = _separates(_gap(answer, first[-1], second[0]))
            cost = (costs[start][0] - size, costs[start][1] + broken, costs[start][2] + wrong)
            if cost < costs[end]:
                costs[end], steps[end] = cost, (start, pairs)
    chosen: list[Pair] = []
    end = len(passage)
    while end:
        end, pairs = steps[end]
        chosen += pairs
    return chosen


def _unmistakable(answer: str, pair: Pair, markers: list[_Marker]) -> bool:
    """Return whether one wrong pair is a swap, though its fact's own label is never used."""
    label, fact = pair
    gap = _gap(answer, label, fact)
    if _separates(gap.replace("|", "")) or _word_count(gap) > 2:
        return False
    if any(marker.is_label and fact.facts <= marker.facts for marker in markers):
        return False
    # In "the size and token are 4096 and lnk-7", the label's own fact is the next of a list.
    if label.start < fact.start:
        beyond = next((marker for marker in markers if marker.start >= fact.end), None)
    else:
        beyond = next((marker for marker in reversed(markers) if marker.end <= fact.start), None)
    if beyond and not beyond.is_label:
        between = _gap(answer, fact, beyond)
        listed = _word_count(between) < 2 and "\n" not in between
        return _separates(between) and not listed
    return True


def _misplaced(answer: str, facts: list[str], labels: Labels, *, units: bool) -> bool:
    """Return whether the answer attaches a fact to the wrong one of these labels.

    With `units`, a label right after its fact is taken for the fact's unit.
    """
    labels = {label: owners for label, owners in labels.items() if len(owners) < len(facts)}
    if not labels:
        return False
    markers = _markers(answer, facts, labels)
    pairs = [
        pair
        for passage in _passages(answer, markers)
        for pair in _pairs(answer, passage, len(facts))
    ]
    placed = {fact for pair in pairs if _is_right(pair) for fact in pair[1].facts}
    if units:
        # A field's name may follow its value as a unit: "the token of the 4096-byte object".
        for fact, label in pairwise(markers):
            touching = label.start - fact.end <= 1 and _gap(answer, fact, label) != "\n"
            if touching and label.is_label and not fact.is_label and _is_right((label, fact)):
                placed |= fact.facts
    # Only the first of equal pairs is kept, so that an answer that repeats itself costs no more.
    wrong = {
        (label.facts, fact.facts): (label, fact)
        for label, fact in reversed(pairs)
        if not fact.facts & placed and not label.facts <= placed
    }
    if any(_unmistakable(answer, pair, markers) for pair in wrong.values()):
        return True
    # Drop pairs until only cycles are left, in which each label's own fact is misplaced too.
    ring = set(wrong)
    while loose := {link for link in ring if not any(link[0] & fact for _, fact in ring)}:
        ring -= loose
    return bool(ring)


def labels_of(facts: list[str], exchanges: list[tuple[ToolCall, Message]]) -> dict[str, str]:
    """Return, for each fact that has one, a word that stands for that fact alone."""
    contexts = {fact: _context_of(fact, exchanges) for fact in facts}
    labels = sorted(_field_labels(contexts).items()) + sorted(_subject_labels(contexts).items())
    return {fact: label for label, owners in labels if len(owners) == 1 for fact in owners}


def swapped(answer: str, facts: list[str], exchanges: list[tuple[ToolCall, Message]]) -> bool:
    """Return whether the answer gives a fact under the subject or field name of another."""
    facts = list(dict.fromkeys(facts))
    if len(facts) < 2:
        return False
    contexts = {fact: _context_of(fact, exchanges) for fact in facts}
    if _misplaced(answer, facts, _subject_labels(contexts), units=False):
        return True
    return _misplaced(answer, facts, _field_labels(contexts), units=True)
