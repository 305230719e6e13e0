"""Reshapes a conversation for a chat template that refuses it as it is."""

from reflex_factory.schemas.messages import Message

# This filler turn is never trained on. It has text, since Mistral's templates refuse an empty turn.
BRIDGE = Message(role="assistant", content="One moment.")


def one_call_a_turn(messages: list[Message]) -> list[Message]:
    """Split each turn with parallel calls into several turns, each followed by its result."""
    shaped: list[Message] = []
    waiting: list[Message] = []
    for message in messages:
        if message.tool_calls:
            first, *others = message.tool_calls
            no_text = {"content": "", "reasoning": ""}
            waiting = [
                message.model_copy(update=no_text | {"tool_calls": [call]}) for call in others
            ]
            message = message.model_copy(update={"tool_calls": [first]})
        shaped.append(message)
        if message.role == "tool" and waiting:
            shaped.append(waiting.pop(0))
    return shaped


def bridged(messages: list[Message]) -> list[Message]:
    """Insert a filler assistant turn wherever a user's turn directly follows a tool result."""
    shaped: list[Message] = []
    for message in messages:
        if message.role == "user" and shaped and shaped[-1].role == "tool":
            shaped.append(BRIDGE)
        shaped.append(message)
    return shaped


def merged(messages: list[Message], roles: tuple[str, ...]) -> list[Message]:
    """Join each user turn to the turn before it, if that turn's role is one of `roles`."""
    shaped: list[Message] = []
    for message in messages:
        if message.role == "user" and shaped and shaped[-1].role in roles:
            message = Message(role="user", content=f"{shaped.pop().content}\n\n{message.content}")
        shaped.append(message)
    return shaped
