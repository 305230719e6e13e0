"""Implements ExpeL, which learns from training tasks without changing any weights.

The model proposes insights and votes on them. A later task's prompt gets the surviving insights,
and the most similar successful runs as examples.
"""

import re
from dataclasses import dataclass, field

from reflex_factory.episodes.case import Case
from reflex_factory.episodes.transcript import transcript
from reflex_factory.models.protocol import Model, ask
from reflex_factory.reflection.pairing.reflexion import try_again
from reflex_factory.runtime.progress import tracked
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.records import Task, Trajectory

FIRST_VOTES = 2
MOST_INSIGHTS = 8
EXAMPLES = 2
OPERATION = re.compile(r"(?im)^\W*(ADD|EDIT|UPVOTE|DOWNVOTE)\b[ \t]*(\d{1,3})?[ \t:.*]*(.*)$")


def _words(task: Task) -> set[str]:
    return set(re.findall(r"\w+", task.instruction.casefold()))


@dataclass
class Experience:
    """Holds each insight with its votes, and the successful runs that can serve as examples."""

    votes: dict[str, int] = field(default_factory=dict)
    successes: list[tuple[Task, Trajectory]] = field(default_factory=list)

    def apply(self, reply: str) -> None:
        """Apply a reply's first two operations to the insights, and keep those with most votes."""
        listed = list(self.votes)
        for word, number, text in OPERATION.findall(reply)[:2]:
            operation, text = word.upper(), text.strip()
            named = listed[int(number) - 1] if number and 0 < int(number) <= len(listed) else None
            if operation == "ADD" and text:
                self.votes.setdefault(text, FIRST_VOTES)
            elif named in self.votes and operation == "EDIT" and text:
                self.votes[text] = self.votes.pop(named) + 1
            elif named in self.votes and operation.endswith("VOTE"):
                self.votes[named] += 1 if operation == "UPVOTE" else -1
        ranked = sorted(self.votes.items(), key=lambda item: -item[1])
        self.votes = {text: votes for text, votes in ranked[:MOST_INSIGHTS] if votes > 0}

    def note_for(self, task: Task) -> str:
        """Return the note for a task: the insights, and examples from the most similar others."""
        words = _words(task)

        def jaccard_similarity(success: tuple[Task, Trajectory]) -> float:
            other_words = _words(success[0])
            return len(words & other_words) / len(words | other_words)

        others = [(other, run) for other, run in self.successes if other.id != task.id]
        others.sort(key=jaccard_similarity, reverse=True)
        examples = [transcript(run.messages) for _, run in others[:EXAMPLES]]
        return render_prompt(__file__, "experience", insights=list(self.votes), examples=examples)


async def gather_experience(cases: list[Case], model: Model, rounds: int) -> Experience:
    """Play the training cases, retrying failures, and draw insights from each success.

    Raises ModelUnavailableError if the model gives no reply.
    """

    async def attempts(case: Case) -> tuple[Trajectory, Trajectory]:
        """Return the first attempt at a case, and the last after any Reflexion retries."""
        first = await case.run(model)
        last = await try_again(case, model, first, rounds) if first.success is False else first
        if last.exclusion:
            raise last.unavailable()
        return first, last

    experience = Experience()
    for case, (first, last) in zip(cases, await tracked(map(attempts, cases)), strict=True):
        if last.success:
            experience.successes.append((case.task, last))
            prompt = render_prompt(
                __file__,
                "insights",
                insights=list(experience.votes),
                failure=None if first.success else transcript(first.messages),
                success=transcript(last.messages),
            )
            experience.apply(await ask(model, prompt))
    return experience
