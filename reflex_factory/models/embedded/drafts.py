"""Drafts a reply's next tokens for speculative decoding, by n-gram and prompt lookup.

One forward pass can then confirm several tokens. This pays because tool calls and apologies repeat
themselves. A wrong guess costs time and never changes a token.
"""

from collections import Counter

HABIT_CONTEXT = 4
LONGEST_STREAK = 8
COPY_CONTEXT = 2
LONGEST_MATCH = 8
COPY_WINDOW = 400
MOST_HABITS = 200_000

# What supports a guess: how many times in a row it has followed the same few tokens (a habit), and
# the length of an earlier passage that matches the latest tokens.
Evidence = tuple[int, int]


class Drafter:
    """Guesses next tokens, and learns how often each kind of guess is right."""

    def __init__(self) -> None:
        # The token that last followed a context in any reply, and how many times in a row.
        self._habits: dict[tuple[int, ...], tuple[int, int]] = {}
        self._tried: Counter[Evidence] = Counter()
        self._right: Counter[Evidence] = Counter()

    def observe(self, tokens: list[int], following: int) -> None:
        """Learn from the token that really followed `tokens`."""
        for guess, evidence in self._guesses(tokens[-COPY_WINDOW:]).items():
            self._tried[evidence] += 1
            if guess == following:
                self._right[evidence] += 1
        if len(self._habits) > MOST_HABITS:
            self._habits.clear()
        context = tuple(tokens[-HABIT_CONTEXT:])
        token, streak = self._habits.get(context, (following, 0))
        self._habits[context] = (following, streak + 1 if token == following else 1)

    def draft(self, tokens: list[int], length: int, least_odds: float) -> list[int]:
        """Guess up to `length` tokens, while the chance that all are right reaches `least_odds`."""
        recent, odds = tokens[-COPY_WINDOW:], 1.0
        known = len(recent)
        while len(recent) < known + length and (guesses := self._guesses(recent)):
            chance, guess = max(
                (self._chance(evidence), token) for token, evidence in guesses.items()
            )
            if (odds := odds * chance) < least_odds:
                break
            recent.append(guess)
        return recent[known:]

    def _chance(self, evidence: Evidence) -> float:
        """Return how often guesses with this evidence were right, with Laplace smoothing."""
        return (self._right[evidence] + 1) / (self._tried[evidence] + 2)

    def _guesses(self, tokens: list[int]) -> dict[int, Evidence]:
        """Return the candidates for the next token, each with its evidence."""
        habit, streak = self._habits.get(tuple(tokens[-HABIT_CONTEXT:]), (0, 0))
        guesses = {habit: (min(streak, LONGEST_STREAK), 0)} if streak else {}
        matched, copy = _longest_repeat(tokens)
        if matched >= COPY_CONTEXT:
            guesses[copy] = (guesses.get(copy, (0, 0))[0], matched)
        return guesses


def _longest_repeat(tokens: list[int]) -> tuple[int, int]:
    """Return the length of the longest suffix that also occurs earlier, and the token after it."""
    best = (0, 0)
    for end in (at for at in range(len(tokens) - 1, 0, -1) if tokens[at - 1] == tokens[-1]):
        matched = 1
        while (
            matched < min(end, LONGEST_MATCH) and tokens[end - matched - 1] == tokens[-matched - 1]
        ):
            matched += 1
        if matched > best[0]:
            best = (matched, tokens[end])
    return best
