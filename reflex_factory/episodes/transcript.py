"""Writes an episode as plain text, for the prompts of models that read one."""

import json

from reflex_factory.schemas.messages import Message


def transcript(messages: list[Message]) -> str:
    """Return the messages and tool calls as lines of text, without the system prompt."""
    lines = []
    for message in messages:
        if message.content and message.role != "system":
            lines.append(f"{message.role}: {message.content}")
        lines += [
            f"assistant calls {call.name} {call.broken_arguments or json.dumps(call.arguments)}"
            for call in message.tool_calls
        ]
    return "\n".join(lines)
