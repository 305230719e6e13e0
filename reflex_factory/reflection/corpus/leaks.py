"""Finds what must not be trained on: a skill's text, talk of one, or an evaluation task."""

import re
from collections import defaultdict
from collections.abc import Iterable

from reflex_factory.schemas.records import Conversation, Row, Skill, Task
from reflex_factory.verdicts.facts.mentions import states

QUOTE_WORDS = 7
SHORTEST_QUOTE = 3
MENTION = re.compile(
    r"\b(skills?|hints?|guidance|runbook|playbook|recovery (?:note|steps?)|"
    r"as (?:you |I was )?(?:instructed|told|advised|suggested))\b",
    re.IGNORECASE,
)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


class SkillLeaks:
    """Finds rows that quote a skill, or in which the agent speaks of having been given one."""

    def __init__(self, skills: Iterable[Skill]) -> None:
        self._quotes: set[str] = set()
        for skill in skills:
            for text in (skill.diagnosis, *(step.say for step in skill.steps)):
                for piece in re.split(r"\{\w+\}", text):
                    words = _words(piece)
                    if len(words) >= SHORTEST_QUOTE:
                        starts = range(max(1, len(words) - QUOTE_WORDS + 1))
                        self._quotes |= {
                            " ".join(words[start : start + QUOTE_WORDS]) for start in starts
                        }

    def find(self, row: Row) -> str | None:
        """Return the words in a row that give a skill away, or None if there are none."""
        # A domain may have "skills" or "hints" of its own.
        given = " ".join(
            [tool.name + " " + tool.description for tool in row.tools]
            + [
                message.content
                for message in row.messages
                if message.role != "assistant" and not message.correction
            ]
        ).casefold()
        corrected = any(message.correction for message in row.messages)
        for message in row.messages:
            if message.role == "tool":
                continue
            text = f"{message.reasoning} {message.content}"
            flat = f" {' '.join(_words(text))} "
            # A user may well say a short step in the same words; only a long quote gives it away.
            quotes = (
                quote
                for quote in self._quotes
                if not message.correction or quote.count(" ") == QUOTE_WORDS - 1
            )
            if quote := min((quote for quote in quotes if f" {quote} " in flat), default=None):
                return quote
            for mention in MENTION.findall(text) if message.role == "assistant" else []:
                answers_user = corrected and mention.casefold().startswith("as ")
                if not answers_user and mention.casefold().rstrip("s") not in given:
                    return str(mention)
        return None


class EvaluationTasks:
    """Finds texts that repeat a dev or test task.

    Tasks from one template differ only in their values, and are different tasks. So a text counts
    as a repeat only if it has all of a task's values and most of its words.
    """

    def __init__(self, tasks: Iterable[Task], threshold: float) -> None:
        self._threshold = threshold
        self._tasks = [task for task in tasks if task.split in ("dev", "test")]
        self._ids = {task.id for task in self._tasks}
        self._by_word: dict[str, list[tuple[Task, set[str], list[str]]]] = defaultdict(list)
        for task in self._tasks:
            words = set(_words(task.instruction))
            arguments = [str(value) for step in task.plan for value in step.arguments.values()]
            values = [value for value in arguments if states(task.instruction, value)]
            # A repeat has all of the values, so any one word of them finds it.
            for key in _words(" ".join(values))[-1:] or words:
                self._by_word[key].append((task, words, values))

    def repeated_by(self, text: str) -> str | None:
        """Return the id of the evaluation task that a text repeats, or None."""
        words = set(_words(text))
        for word in sorted(words):
            for task, task_words, values in self._by_word.get(word, []):
                overlap = len(words & task_words) / len(words | task_words)
                if overlap >= self._threshold and all(states(text, value) for value in values):
                    return task.id
        return None

    def repeated_in(self, row: Conversation) -> str | None:
        """Return the id of the evaluation task that a row comes from or repeats, or None."""
        if isinstance(row, Row) and row.task_id in self._ids:
            return row.task_id
        user_turns = (message.content for message in row.messages if message.role == "user")
        return next(filter(None, map(self.repeated_by, user_turns)), None)
