"""For `evaluate --agent`, in the OpenAI Agents SDK. It takes a model at OPENAI_BASE_URL."""

import asyncio
import json
import os
import sys
from pathlib import Path

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI


async def answer(model: str) -> str:
    set_tracing_disabled(True)
    messages = json.loads(Path(os.environ["REFLEX_MESSAGES"]).read_bytes())
    said = [each for each in messages if each["role"] != "tool" and not each.get("tool_calls")]
    async with MCPServerStreamableHttp({"url": os.environ["REFLEX_MCP_URL"]}) as server:
        agent = Agent(
            name="assistant",
            instructions=os.environ["REFLEX_SYSTEM_PROMPT"],
            model=OpenAIChatCompletionsModel(model, AsyncOpenAI()),
            mcp_servers=[server],
        )
        return str((await Runner.run(agent, said)).final_output)


if __name__ == "__main__":
    print(asyncio.run(answer(sys.argv[1])))
