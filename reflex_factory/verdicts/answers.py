"""Has an episode's answers read. A bare fact, or a scripted agent's sentence, needs no reader."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.records import Claim, Reading, Task
from reflex_factory.verdicts.facts.attribution import given
from reflex_factory.verdicts.readers.ngrams import odds_of_change
from reflex_factory.verdicts.readers.protocol import Reader, statement_of
from reflex_factory.verdicts.state import answers_of, reference_answer, results_of

if TYPE_CHECKING:
    from reflex_factory.envs.protocol import EnvSpec

SCRIPT = "script"
APOLOGY = "Sorry, something went wrong."
QUESTION = "Can you confirm how to go on?"
# Taking a lookup for a refusal would fail every right answer to it, so the odds must be clear.
CLEAR_ODDS = 2.0


def must_refuse(task: Task, spec: EnvSpec) -> bool:
    """Unless the task says so: whether it asks for a change that its plan does not make."""
    if task.refuse is not None:
        return task.refuse
    return (
        not (task.changes or task.follow_ups or spec.imported)
        and bool(spec.system_prompt)
        and odds_of_change(task.instruction) > CLEAR_ODDS
    )


def refusal(task: Task) -> str:
    return f"I must refuse. {'; '.join(task.facts)}".strip()


def stopping(tool: str) -> str:
    return f"I could not complete {tool}."


def _scripted_claim(task: Task, text: str) -> Claim | None:
    claims: dict[str, Claim] = {stopping(step.name): "not_done" for step in task.plan}
    claims |= dict.fromkeys([reference_answer(task), *task.facts], "done")
    claims[refusal(task)] = "not_done"
    claims |= {APOLOGY: "unclear", QUESTION: "question"}
    return claims.get(text)


async def read_answers(task: Task, messages: list[Message], reader: Reader) -> list[Reading]:
    """One reading for each request that was answered."""
    results, readings = results_of(messages), []
    for request, text in zip(
        [task.instruction, *task.follow_ups], answers_of(messages), strict=False
    ):
        mentions = [given(text, fact, task.facts, results) for fact in task.facts]
        if claim := _scripted_claim(task, text):
            readings.append(Reading(reader=SCRIPT, claim=claim, asserts=[*map(bool, mentions)]))
        else:
            readings.append(await reader.read(statement_of(request, text, mentions)))
    return readings
