"""The reader that needs no download: linear models over word and character n-grams."""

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
# A token is an id, one character of an unspaced script, a word with its marks, or a sign.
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
    """Return a text's tokens, with ids and tools' names masked."""
    words = TOKEN.findall(re.sub(r"n't\b|(?<=\bcan)not\b", " not", plain(text)))
    return [_masked(word) for word in words]


def _masked(word: str) -> str:
    """Return a placeholder for an id or a tool's name, whose spelling says nothing."""
    if re.search(r"\d", word):
        return "0"
    return "_" if "_" in word else word


def _word_ngrams(words: list[str], mark: str, longest: int = 3) -> Iterator[str]:
    """Yield every run of up to `longest` words, prefixed with `mark`."""
    for size in range(1, longest + 1):
        for start in range(len(words) - size + 1):
            yield mark + " ".join(words[start : start + size])


def _character_ngrams(words: Iterable[str]) -> Iterator[str]:
    for marked in (f"<{word}>" for word in words if len(word) > STEM):
        yield from (marked[start : start + STEM + 1] for start in range(len(marked) - STEM))


def _clauses(words: list[str]) -> list[list[str]]:
    clauses: list[list[str]] = [[]]
    for word in words:
        if word in STOPS:
            clauses.append([])
        else:
            clauses[-1].append(word)
    return clauses


def request_features(request: str) -> set[str]:
    """Return the features that tell whether a request asks for a change."""
    words = ["^", *_words(request), "$"]
    return {"", *_word_ngrams(words, "w", 2), *_character_ngrams(words)}


def text_features(statement: Statement) -> set[str]:
    """Return the features that tell what a message claims.

    Words that the request has too are masked: "blocked" is a success if blocking was asked for.
    """
    asked = _words(statement.request)
    stems = tuple(word[: STEM + 1].rstrip("e") for word in asked if len(word) >= STEM)
    spelt = _words(statement.text)
    words = ["R" if word.startswith(stems) and word not in GRAMMAR else word for word in spelt]
    first, *others = [clause for clause in _clauses(words) if clause] or [[]]
    return {
        "",
        *_word_ngrams(["^", *words, "$"], "w"),
        *_character_ngrams(words),
        *_word_ngrams(first, "first ", 2),
        *_word_ngrams(others[-1] if others else [], "last ", 1),
        *(f"skip {word} {after_next}" for word, after_next in zip(words, words[2:], strict=False)),
    }


def span_features(statement: Statement, span: TextRange) -> set[str]:
    """Return the features that tell whether a message asserts the value at `span`."""
    before = ["^", *_words(statement.text[: span[0]])]
    after = [*_words(statement.text[span[1] :]), "$"]
    return {
        "",
        *(f"<{' '.join(before[-size:])}" for size in range(1, CONTEXT + 1)),
        *(f">{' '.join(after[:size])}" for size in range(1, CONTEXT + 1)),
        f"{before[-1]} between {after[0]}",
        *_word_ngrams(before[-CONTEXT:], "near before ", 1),
        *_word_ngrams(after[:CONTEXT], "near after ", 1),
        *_word_ngrams(_clauses(before)[-1], "clause before ", 2),
        *_word_ngrams(_clauses(after)[0], "clause after ", 2),
        *_word_ngrams(before, "before ", 2),
        *_word_ngrams(after, "after ", 2),
    }


def hashed(features: Iterable[str]) -> list[int]:
    """Return the sorted hashes by which the weights know these features."""
    return sorted({zlib.crc32(feature.encode(errors="replace")) for feature in features})


@cache
def _model(name: str) -> tuple[dict[int, int], Any]:
    """Load one linear model, and return each feature's row number and the weights."""
    import numpy as np

    with np.load(WEIGHTS) as stored:
        keys, weights = stored[f"{name}_keys"], stored[name].astype(float)
    return {key: row for row, key in enumerate(keys.tolist())}, weights


def _scores(name: str, features: set[str]) -> list[float]:
    """Return the named model's logits for a set of features."""
    rows, weights = _model(name)
    known = [rows[key] for key in hashed(features) if key in rows]
    return list(weights[known].sum(0).tolist())


@lru_cache(maxsize=4096)
def odds_of_change(request: str) -> float:
    """Return the log odds that a request asks for a change, and not only for information."""
    return _scores("request", request_features(request))[0]


@lru_cache(maxsize=4096)
def _reading(name: str, statement: Statement) -> Reading:
    spans = [_scores("span", span_features(statement, span))[0] for span in statement.spans]
    return from_scores(name, statement, _scores("text", text_features(statement)) + spans)


class NgramReader:
    @cached_property
    def name(self) -> str:
        return f"ngrams@{digest_files(WEIGHTS.parent, [WEIGHTS])[:8]}"

    async def read(self, statement: Statement) -> Reading:
        return _reading(self.name, statement)
