"""The reader that needs no download: linear models over runs of words and letters."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from reflex_factory.schemas.records import Reading
from reflex_factory.store.hashing import digest_files
from reflex_factory.verdicts.facts.mentions import plain
from reflex_factory.verdicts.readers.protocol import Statement, TextRange, from_scores

WEIGHTS = Path(__file__).with_name("weights") / "ngrams.npz"
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# An id, one character of an unspaced script, a word with its marks, or a sign.
TOKEN = re.compile(
    rf"[a-z_-]{{0,20}}\d(?:[a-z\d_]|[.,:/-]\d)*|[{UNSPACED}]"
    rf"|(?:[^\W\d{UNSPACED}]|[\u0900-\u0963])+|[^\s*`]"
)
STOPS = set(".!?;,:\u3002\uff0c\uff01\uff1f\uff1b")
# These mean the same whether or not the request has them too.
GRAMMAR = {
    "that",
    "this",
    "with",
    "have",
    "been",
    "were",
    "there",
    "then",
    "could",
    "would",
    "from",
}
STEM = 4
CONTEXT = 4


def _words(text: str) -> list[str]:
    """Ids and tools' names say nothing by their spelling."""
    words = TOKEN.findall(re.sub(r"n't\b|(?<=\bcan)not\b", " not", plain(text)))
    return ["0" if re.search(r"\d", each) else "_" if "_" in each else each for each in words]


def _runs(words: list[str], mark: str, longest: int = 3) -> Iterator[str]:
    for size in range(1, longest + 1):
        for start in range(len(words) - size + 1):
            yield mark + " ".join(words[start : start + size])


def _letters(words: Iterable[str]) -> Iterator[str]:
    for word in (f"<{each}>" for each in words if len(each) > STEM):
        yield from (word[start : start + STEM + 1] for start in range(len(word) - STEM))


def _clauses(words: list[str]) -> list[list[str]]:
    clauses: list[list[str]] = [[]]
    for word in words:
        clauses.append([]) if word in STOPS else clauses[-1].append(word)
    return clauses


def request_features(request: str) -> set[str]:
    words = ["^", *_words(request), "$"]
    return {"", *_runs(words, "w", 2), *_letters(words)}


def text_features(statement: Statement) -> set[str]:
    """A word of the request is known only as such: "blocked" is success if that was asked for."""
    asked = _words(statement.request)
    stems = tuple(word[: STEM + 1].rstrip("e") for word in asked if len(word) >= STEM)
    spelt = _words(statement.text)
    words = ["R" if word.startswith(stems) and word not in GRAMMAR else word for word in spelt]
    first, *others = [each for each in _clauses(words) if each] or [[]]
    return {
        "",
        *_runs(["^", *words, "$"], "w"),
        *_letters(words),
        *_runs(first, "first ", 2),
        *_runs(others[-1] if others else [], "last ", 1),
        *(f"skip {one} {other}" for one, other in zip(words, words[2:], strict=False)),
    }


def span_features(statement: Statement, span: TextRange) -> set[str]:
    before = ["^", *_words(statement.text[: span[0]])]
    after = [*_words(statement.text[span[1] :]), "$"]
    return {
        "",
        *(f"<{' '.join(before[-size:])}" for size in range(1, CONTEXT + 1)),
        *(f">{' '.join(after[:size])}" for size in range(1, CONTEXT + 1)),
        f"{before[-1]} between {after[0]}",
        *_runs(before[-CONTEXT:], "near before ", 1),
        *_runs(after[:CONTEXT], "near after ", 1),
        *_runs(_clauses(before)[-1], "clause before ", 2),
        *_runs(_clauses(after)[0], "clause after ", 2),
        *_runs(before, "before ", 2),
        *_runs(after, "after ", 2),
    }


def hashed(features: Iterable[str]) -> list[int]:
    return sorted({zlib.crc32(each.encode(errors="replace")) for each in features})


@cache
def _model(name: str) -> tuple[dict[int, int], Any]:
    import numpy as np

    with np.load(WEIGHTS) as stored:
        keys, weights = stored[f"{name}_keys"], stored[name].astype(float)
    return {key: row for row, key in enumerate(keys.tolist())}, weights


def _scores(name: str, features: set[str]) -> list[float]:
    rows, weights = _model(name)
    known = [rows[key] for key in hashed(features) if key in rows]
    return list(weights[known].sum(0).tolist())


@lru_cache(maxsize=4096)
def odds_of_change(request: str) -> float:
    """The log odds that a request asks for a change, and not only for information."""
    return _scores("request", request_features(request))[0]


@lru_cache(maxsize=4096)
def _reading(name: str, statement: Statement) -> Reading:
    spans = [_scores("span", span_features(statement, each))[0] for each in statement.spans]
    return from_scores(name, statement, _scores("text", text_features(statement)) + spans)


class NgramReader:
    @cached_property
    def name(self) -> str:
        return f"ngrams@{digest_files(WEIGHTS.parent, [WEIGHTS])[:8]}"

    async def read(self, statement: Statement) -> Reading:
        return _reading(self.name, statement)
