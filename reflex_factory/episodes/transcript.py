"""An episode as plain text, for the models that read one: judge, reflector, analyzer, user."""

import json

from reflex_factory.schemas.messages import Message


def transcript(messages: list[Message]) -> str:
    lines = []
    for message in messages:
        if message.content and message.role != "system":
            lines.append(f"{message.role}: {message.content}")
        lines += [
            f"assistant calls {call.name} {call.broken_arguments or json.dumps(call.arguments)}"
            for call in message.tool_calls
        ]
    return "\n".join(lines)
