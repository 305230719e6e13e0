"""Conversations as token ids and labels.

Stock templates can give an all-zero assistant mask, and some rewrite earlier turns. So each
trained turn is located by rendering the conversation up to it, exactly as generation would.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from reflex_factory.models.chat_format import ChatFormat
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Conversation

IGNORED = -100


@dataclass(frozen=True)
class Turn:
    prompt: list[int]
    reply: list[int]


@dataclass(frozen=True)
class Example:
    input_ids: list[int]
    labels: list[int]


def joined(turns: Iterable[Turn]) -> list[Example]:
    """Labels the replies only. A turn whose prompt extends the turn before shares its example."""
    examples: list[Example] = []
    for turn in turns:
        labels = [IGNORED] * len(turn.prompt)
        if examples and turn.prompt[: len(examples[-1].input_ids)] == examples[-1].input_ids:
            earlier = examples.pop()
            labels[: len(earlier.labels)] = earlier.labels
        examples.append(Example(turn.prompt + turn.reply, labels + turn.reply))
    return examples


def _trained_turns(row: Conversation, chat: ChatFormat) -> Iterator[Turn]:
    for index, message in enumerate(row.messages):
        if not message.train:
            continue
        prompt = chat.render(row.messages[:index], row.tools, prompt=True)
        whole = chat.render(row.messages[: index + 1], row.tools, prompt=False)
        if not whole.startswith(prompt):
            raise FactoryError(
                f"The chat template of {chat.tokenizer.name_or_path} opens an assistant turn "
                f"differently when prompting, so {row.id} cannot be masked. Set thinking alike in "
                "models.policy.extra_body.chat_template_kwargs and in the rows' source."
            )
        # What follows the end-of-turn token is never generated.
        yield Turn(chat.encode(prompt), chat.encode(whole[len(prompt) :].rstrip()))


def tokenize_row(row: Conversation, chat: ChatFormat) -> list[Example]:
    """One example, or one per turn where the template renders the past differently later on."""
    return joined(_trained_turns(row, chat))
