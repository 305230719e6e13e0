"""A Pydantic AI agent for `evaluate --agent`. Its argument is the model, at OPENAI_BASE_URL."""

import asyncio
import json
import os
import sys
from pathlib import Path

from pydantic_ai import Agent, ModelRequest, ModelResponse, TextPart
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIChatModel


async def answer(model: str) -> str:
    *earlier, latest = json.loads(Path(os.environ["REFLEX_MESSAGES"]).read_bytes())
    history = [
        ModelRequest.user_text_prompt(each["content"])
        if each["role"] == "user"
        else ModelResponse([TextPart(each["content"])])
        for each in earlier
        if each["role"] != "tool" and not each.get("tool_calls")
    ]
    agent = Agent(
        OpenAIChatModel(model),
        instructions=os.environ["REFLEX_SYSTEM_PROMPT"],
        toolsets=[MCPToolset(os.environ["REFLEX_MCP_URL"])],
        # Each tool error counts as a retry, and by default the second ends the run.
        retries=4,
    )
    return (await agent.run(latest["content"], message_history=history)).output


if __name__ == "__main__":
    print(asyncio.run(answer(sys.argv[1])))
