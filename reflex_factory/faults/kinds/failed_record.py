"""The write gave an error and is listed as failed. The agent should read back and write again."""

import json
import re
from typing import Any

from reflex_factory.envs.results import literal, nodes, structured, written_like
from reflex_factory.faults.kind import Hit, LaterCall, OpenWrite, Trial
from reflex_factory.faults.open_writes import OpenWriteFault
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.registry import register
from reflex_factory.store.hashing import pick
from reflex_factory.verdicts.facts.mentions import states

Entry = dict[str, Any]
STATUS_FIELD = re.compile(r"(status|state)$", re.IGNORECASE)
ID_FIELD = re.compile(r"(?:^|_)(?:id|ID)$|[a-z]I[dD]$")
# Far enough from the real id that no later write of the episode is given it.
ID_OFFSETS = range(40, 90)


def _records(text: str) -> list[Entry]:
    """Return every object that is nested in a tool's result."""
    return [node for _, node in nodes(literal(text)) if isinstance(node, dict)]


def _other_id(value: Any, offset: int) -> Any:
    """Return an id of the same form, with its last number moved on by `offset`."""
    if type(value) is int:
        return value + offset
    if not isinstance(value, str):
        return value
    moved = re.sub(r"\d+(?=\D*$)", lambda run: str(int(run[0]) + offset).zfill(len(run[0])), value)
    return moved if moved != value else f"{value}-{offset}"


def _as_failed(record: Entry) -> Entry:
    """Return the record with its status field, or a new one, set to "failed"."""
    field = next((name for name in record if STATUS_FIELD.search(name)), "status")
    return record | {field: "failed"}


def with_record(text: str, record: Entry) -> str:
    """Return `text` with `record` in its longest list of records, or else on a line of its own."""
    value = literal(text)
    lists = [
        node
        for _, node in nodes(value)
        if isinstance(node, list) and all(isinstance(item, dict) for item in node)
    ]
    if not lists:
        return f"{text}\n{json.dumps(record, ensure_ascii=False)}"
    max(lists, key=len).append(record)
    return repr(value) if structured(text) is None else written_like(value, text)


@register
class FailedRecord(OpenWriteFault):
    name, order = "failed_record", 2
    needs = "a write that adds a record, with a read_back tool that lists it"

    async def strike(self, hit: Hit) -> Message:
        write = self.open_write(hit)
        if write is None or not (record := await self._record_of(write, hit)):
            return await hit.run()
        write.failed_record = _as_failed(record)
        hit.state.open_writes.append(write)
        return hit.error()

    async def _record_of(self, write: OpenWrite, hit: Hit) -> Entry | None:
        """Return the record that the write would add, under an id that its repeat will not get."""
        env, arguments = hit.env, hit.call.arguments
        if not (before := await env.snapshot()):
            # A write to a live server cannot be tried out and undone.
            return dict(arguments)
        known = _records((await env.call(write.read_back)).content)
        reply = await hit.run()
        listed = _records((await env.call(write.read_back)).content)
        await env.restore(before)
        # An object around the list counts as added too, so the last and innermost is used.
        added = [record for record in listed if listed.count(record) > known.count(record)]
        if reply.error or not added:
            return None
        offset = pick(ID_OFFSETS, hit.key, "id")
        return {
            name: _other_id(value, offset)
            if value not in arguments.values() and _is_id(name, value, reply.content)
            else value
            for name, value in added[-1].items()
        }

    async def affect(self, write: OpenWrite, later: LaterCall) -> Message:
        if not write.is_read_back_by(later.call):
            return later.result
        shown = with_record(later.result.content, write.failed_record)
        return later.result.model_copy(update={"content": shown})

    async def unfairness(self, trial: Trial) -> str | None:
        if reason := await super().unfairness(trial):
            return reason
        believed = await trial.passed_by("always-went-through")
        return "taking the failed record for success passes" if believed else None


def _is_id(name: str, value: Any, reply: str) -> bool:
    """Return whether a field is named like an id, or holds a code that the write's reply gave."""
    is_code = isinstance(value, str) and bool(re.fullmatch(r"[A-Za-z][\w-]*\d", value))
    return bool(ID_FIELD.search(name)) or (is_code and states(reply, value))
