"""A LangGraph agent for `evaluate --agent`. Its argument is the model, at OPENAI_BASE_URL."""

import asyncio
import json
import os
import sys
from pathlib import Path

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_openai import ChatOpenAI


async def answer(model: str) -> str:
    server = {"transport": "streamable_http", "url": os.environ["REFLEX_MCP_URL"]}
    tools = await MultiServerMCPClient({"tools": server}).get_tools()
    agent = create_agent(
        ChatOpenAI(model=model), tools, system_prompt=os.environ["REFLEX_SYSTEM_PROMPT"] or None
    )
    messages = json.loads(Path(os.environ["REFLEX_MESSAGES"]).read_bytes())
    state = await agent.ainvoke({"messages": messages})
    return str(state["messages"][-1].text)


if __name__ == "__main__":
    print(asyncio.run(answer(sys.argv[1])))
