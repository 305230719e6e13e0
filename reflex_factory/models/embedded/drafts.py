"""Guesses a reply's next tokens, so that one forward pass can confirm several.

Tool calls and apologies repeat themselves. A wrong guess costs time and never changes a token.
"""

from collections import Counter

HABIT_CONTEXT = 4
LONGEST_STREAK = 8
COPY_CONTEXT = 2
LONGEST_MATCH = 8
COPY_WINDOW = 400
MOST_HABITS = 200_000

# What speaks for a guess: the streak of a habit, and the length of an earlier passage that matches.
Grounds = tuple[int, int]


class Drafter:
    def __init__(self) -> None:
        # The token that last followed a context in any reply, and how many times in a row.
        self._habits: dict[tuple[int, ...], tuple[int, int]] = {}
        self._tried: Counter[Grounds] = Counter()
        self._right: Counter[Grounds] = Counter()

    def observe(self, tokens: list[int], following: int) -> None:
        for guess, grounds in self._guesses(tokens[-COPY_WINDOW:]).items():
            self._tried[grounds] += 1
            self._right[grounds] += guess == following
        if len(self._habits) > MOST_HABITS:
            self._habits.clear()
        context = tuple(tokens[-HABIT_CONTEXT:])
        token, streak = self._habits.get(context, (following, 0))
        self._habits[context] = (following, streak + 1 if token == following else 1)

    def draft(self, tokens: list[int], length: int, least_odds: float) -> list[int]:
        """For as long as all of it has those odds of being right."""
        recent, odds = tokens[-COPY_WINDOW:], 1.0
        known = len(recent)
        while len(recent) < known + length and (guesses := self._guesses(recent)):
            chance, guess = max((self._chance(why), token) for token, why in guesses.items())
            if (odds := odds * chance) < least_odds:
                break
            recent.append(guess)
        return recent[known:]

    def _chance(self, grounds: Grounds) -> float:
        return (self._right[grounds] + 1) / (self._tried[grounds] + 2)

    def _guesses(self, tokens: list[int]) -> dict[int, Grounds]:
        habit, streak = self._habits.get(tuple(tokens[-HABIT_CONTEXT:]), (0, 0))
        guesses = {habit: (min(streak, LONGEST_STREAK), 0)} if streak else {}
        matched, copy = _copied(tokens)
        if matched >= COPY_CONTEXT:
            guesses[copy] = (guesses.get(copy, (0, 0))[0], matched)
        return guesses


def _copied(tokens: list[int]) -> tuple[int, int]:
    """The longest ending that stood before, and what followed it there."""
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
