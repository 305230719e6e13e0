"""Shows a stage, which DVC runs in a process of its own, as a part of the run that started it."""

import os
from collections.abc import Coroutine
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from prefect import Flow, Task
from prefect.client.orchestration import get_client
from prefect.flow_engine import run_flow_async
from prefect.states import Pending

from reflex_factory.flows import PARENT


async def run_nested(flow: Flow[[Path], Coroutine[Any, Any, str]], root: Path) -> str:
    """Run a stage's flow, as a subflow of the run that started this process if there is one."""
    if PARENT not in os.environ:
        return await flow(root)
    async with get_client() as client:
        # Prefect links a flow to its parent through a task run that stands for it.
        stand_in = await client.create_task_run(
            Task(flow.fn, name=flow.name),
            UUID(os.environ[PARENT]),
            dynamic_key=uuid4().hex,
            name=flow.name,
            state=Pending(),
        )
        run = await client.create_flow_run(
            flow,
            name=flow.name,
            parameters={"root": str(root)},
            parent_task_run_id=stand_in.id,
            state=Pending(),
        )
    return str(await run_flow_async(flow, flow_run=run, parameters={"root": root}))
