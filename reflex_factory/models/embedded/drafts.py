"""Guesses a reply's next tokens, so that one forward pass can confirm several.

Tool calls and apologies repeat themselves. A wrong guess costs time and never changes a token.
"""

HABIT_CONTEXT = 4
COPY_CONTEXT = 3
COPY_WINDOW = 400
MOST_HABITS = 200_000


class Drafter:
    def __init__(self) -> None:
        # The token that last followed a context in any reply, and how many times in a row.
        self._habits: dict[tuple[int, ...], tuple[int, int]] = {}

    def observe(self, tokens: list[int], following: int) -> None:
        if len(self._habits) > MOST_HABITS:
            self._habits.clear()
        context = tuple(tokens[-HABIT_CONTEXT:])
        token, streak = self._habits.get(context, (following, 0))
        self._habits[context] = (following, streak + 1 if token == following else 1)

    def draft(self, tokens: list[int], length: int) -> list[int]:
        recent = tokens[-COPY_WINDOW:]
        known = len(recent)
        while len(recent) < known + length:
            token, streak = self._habits.get(tuple(recent[-HABIT_CONTEXT:]), (0, 0))
            guess = token if streak >= 3 else _copied(recent)
            if guess is None:
                break
            recent.append(guess)
        return recent[known:]


def _copied(tokens: list[int]) -> int | None:
    """What followed the last few tokens where they stood before."""
    ending = tokens[-COPY_CONTEXT:]
    for end in range(len(tokens) - 1, COPY_CONTEXT - 1, -1):
        if tokens[end - 1] == ending[-1] and tokens[end - COPY_CONTEXT : end] == ending:
            return tokens[end]
    return None
