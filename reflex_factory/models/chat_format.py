"""Renders conversations with a tokenizer's chat template, alike for generation and training."""

import json
from typing import Any

from jinja2 import TemplateError

from reflex_factory.models.wire import wire_messages, wire_tools
from reflex_factory.prompts import render_prompt
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.messages import Message, ToolCall, ToolSpec

CALL_FIELDS = {"name", "arguments"}
# A model with no tool training needs to see the format used once.
DEMONSTRATION = [
    Message(role="user", content="What time is it in Oslo?"),
    Message(role="assistant", tool_calls=[ToolCall(name="get_time", arguments={"city": "Oslo"})]),
    Message(role="tool", content='{"time": "09:40"}'),
    Message(role="assistant", content="It is 09:40 in Oslo."),
]


class ChatFormat:
    """For a template that ignores tools, tools and calls are written into the text."""

    def __init__(self, tokenizer: Any, extra_body: dict[str, Any]) -> None:
        if not tokenizer.chat_template:
            raise FactoryError(
                f"{tokenizer.name_or_path} has no chat template. Use an instruction-tuned model."
            )
        self.tokenizer = tokenizer
        self._options = extra_body.get("chat_template_kwargs", {})
        marker = ToolSpec(
            name="marker_tool", description="", parameters={"type": "object", "properties": {}}
        )
        greeting = [{"role": "user", "content": "Hello"}]
        self.native_tools = marker.name in self._apply(greeting, [marker], prompt=True)

    def render(self, messages: list[Message], tools: list[ToolSpec], *, prompt: bool) -> str:
        """`prompt` adds the opening of the next assistant turn."""
        if tools and not self.native_tools:
            messages, tools = _in_text(messages, tools), []
        wired = wire_messages(messages, arguments_as_text=False, reasoning=True)
        return self._apply(wired, tools, prompt=prompt)

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False)["input_ids"])

    def prompt_ids(self, messages: list[Message], tools: list[ToolSpec]) -> list[int]:
        return self.encode(self.render(messages, tools, prompt=True))

    def _apply(self, wired: list[dict[str, Any]], tools: list[ToolSpec], *, prompt: bool) -> str:
        try:
            text = self.tokenizer.apply_chat_template(
                wired,
                tools=wire_tools(tools) or None,
                tokenize=False,
                add_generation_prompt=prompt,
                **self._options,
            )
        except TemplateError as error:
            raise FactoryError(
                f"The chat template of {self.tokenizer.name_or_path} refuses a conversation: "
                f"{error}. If it allows no user turn after a tool result, use `system` placement "
                "and leave out UR rows."
            ) from error
        return str(text)


def _in_text(messages: list[Message], tools: list[ToolSpec]) -> list[Message]:
    system = "\n".join(message.content for message in messages if message.role == "system")
    opening = render_prompt(__file__, "tools_in_text", system=system, tools=tools)
    plain = [Message(role="system", content=opening)]
    for message in DEMONSTRATION + messages:
        if message.role == "tool":
            plain.append(Message(role="user", content=f"Tool result: {message.content}"))
        elif message.role != "system":
            calls = "".join(
                f"<tool_call>{json.dumps(call.model_dump(include=CALL_FIELDS))}</tool_call>"
                for call in message.tool_calls
            )
            plain.append(Message(role=message.role, content=message.content + calls))
    return plain
