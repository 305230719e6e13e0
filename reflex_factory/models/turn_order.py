"""Reshapes a conversation for a chat template that refuses it as it is."""

from reflex_factory.schemas.messages import Message

# Never trained on. Mistral's templates refuse an empty turn.
BRIDGE = Message(role="assistant", content="One moment.")


def one_call_a_turn(messages: list[Message]) -> list[Message]:
    """Each later call of a turn comes after the result of the one before."""
    shaped: list[Message] = []
    waiting: list[Message] = []
    for message in messages:
        if message.tool_calls:
            first, *others = message.tool_calls
            bare = {"content": "", "reasoning": ""}
            waiting = [message.model_copy(update=bare | {"tool_calls": [c]}) for c in others]
            message = message.model_copy(update={"tool_calls": [first]})
        shaped.append(message)
        if message.role == "tool" and waiting:
            shaped.append(waiting.pop(0))
    return shaped


def bridged(messages: list[Message]) -> list[Message]:
    shaped: list[Message] = []
    for message in messages:
        if message.role == "user" and shaped and shaped[-1].role == "tool":
            shaped.append(BRIDGE)
        shaped.append(message)
    return shaped


def merged(messages: list[Message], roles: tuple[str, ...]) -> list[Message]:
    """A user's turn is joined to the one before, if that has one of `roles`."""
    shaped: list[Message] = []
    for message in messages:
        if message.role == "user" and shaped and shaped[-1].role in roles:
            message = Message(role="user", content=f"{shaped.pop().content}\n\n{message.content}")
        shaped.append(message)
    return shaped
