"""Turns MCP replies into recovery's results, and recovery's answers into MCP replies."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from reflex_factory.envs.results import structured
from reflex_factory.protect.calls import Answer, Json, Result, record_text
from reflex_factory.protect.proxy.exchange import Reply

OUTCOME_KEY = "reflex-factory/outcome"
# The request could not be parsed, is not valid, names no method, or needs a visit to a URL first.
# -32602 is not among them: servers also use it for a result that fails its own schema.
REFUSING_CODES = {-32700, -32600, -32601, -32042}
SERVER_ERROR = -32000
# A lone field with such a name holds the whole result, where `order_id` holds one value of it.
WHOLE_RESULT_NAMES = {"result", "content", "text", "output"}


def _task_of(result: Json) -> str | None:
    """Return the id of the task that the call became, in either version of the protocol."""
    task = result if result.get("resultType") == "task" else result.get("task")
    return str(task["taskId"]) if isinstance(task, dict) and "taskId" in task else None


def block_text(block: Any) -> str | None:
    """Return the text of a content block or of the resource in it. None if it has none."""
    holder = block.get("resource", block) if isinstance(block, dict) else None
    text = holder.get("text") if isinstance(holder, dict) else None
    return text if isinstance(text, str) else None


def _data_of(result: Json, texts: list[str]) -> Any:
    """Return a result's structured data, or None if it has only text."""
    data = result.get("structuredContent")
    if isinstance(data, dict) and len(data) == 1 and [*data.values()] == texts:
        # Some servers wrap a text as {"result": text}, which adds no structure.
        return None
    if data is None and len(texts) > 1:
        # Each block may be one record of a list.
        parts = [structured(text) for text in texts]
        return parts if all(isinstance(part, dict) for part in parts) else None
    return data if isinstance(data, dict | list) else None


def result_of(reply: Reply) -> Result:
    """Return an MCP reply as a result that recovery can judge."""
    message, size = reply.message, len(reply.line or b"")
    if not isinstance(result := message.get("result"), dict):
        error = message.get("error")
        error = error if isinstance(error, dict) else {"message": "The reply has no result."}
        details = f" {json.dumps(error['data'])}" if error.get("data") else ""
        return Result(
            f"{error.get('message')}{details}",
            failed=True,
            never_ran=reply.delivery == "not_sent" or error.get("code") in REFUSING_CODES,
            lost=reply.delivery != "answered",
            retry_after=reply.retry_after,
            size=size,
            original=reply,
        )
    blocks = result.get("content") if isinstance(result.get("content"), list) else []
    texts = [text for text in map(block_text, blocks or []) if text is not None]
    data = _data_of(result, texts)
    return Result(
        "\n".join(texts) or (json.dumps(data, ensure_ascii=False) if data is not None else ""),
        failed=result.get("isError") is True,
        # The client is meant to send the call again, with the input that the server asks for.
        never_ran=result.get("resultType") == "input_required",
        task=_task_of(result),
        data=data,
        has_unread_parts=len(texts) < len(blocks or []),
        payload=result,
        size=size,
        original=reply,
    )


def _forms(record: Any, schema: Json) -> Iterator[Any]:
    """Yield the record as it is, and then in the wrappings that output schemas often have."""
    properties, required = schema.get("properties", {}), schema.get("required", [])
    if isinstance(record, dict):
        yield record
        missing = [name for name in required if name not in record]
        # A list calls it `id` where the write's result says `order_id`.
        if "id" in record and len(missing) == 1 and missing[0].lower().endswith("id"):
            record = record | {missing[0]: record["id"]}
            yield record
        if known := {name: value for name, value in record.items() if name in properties}:
            yield known
    if len(properties) == 1 and isinstance(record, dict):
        yield dict.fromkeys(properties, record)
        yield {name: [record] for name in properties}
    if len(properties) == 1 and properties.keys() <= WHOLE_RESULT_NAMES:
        yield dict.fromkeys(properties, record)
        yield dict.fromkeys(properties, record_text(record))


def structured_record(record: Any, schema: Json) -> Json | None:
    """Return the record in a form that the output schema accepts, or None. Nothing is made up."""
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError:
        return None
    forms = () if record is None else _forms(record, schema)
    return next(filter(Draft202012Validator(schema).is_valid, forms), None)


def _text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def reply_of(answer: Answer, request: Json, output_schema: Json | None) -> Reply:
    """Return the server's reply with the note added, or else a reply that holds the answer."""
    original: Reply | None = answer.result.original if answer.result else None
    if original and not answer.note:
        return original
    outcome = {OUTCOME_KEY: asdict(answer.outcome)} if answer.outcome else {}
    envelope = {"jsonrpc": "2.0", "id": request["id"]}
    error = original.message.get("error") if original else None
    if original and isinstance(error, dict):
        noted = error | {"message": f"{error.get('message')} {answer.note}"}
        data = noted.get("data") or {}
        noted |= {"data": data | outcome} if outcome and isinstance(data, dict) else {}
        return Reply(envelope | {"error": noted}, delivery=original.delivery)
    # Clients of the newest protocol want every result to say that it is final.
    result: Json = {"resultType": "complete", "content": [], "isError": answer.failed}
    if answer.result and answer.result.payload:
        result |= answer.result.payload
    elif answer.record is not None:
        result["content"] = [_text_block(record_text(answer.record))]
        if output_schema and not answer.failed:
            result["structuredContent"] = structured_record(answer.record, output_schema)
    result["content"] = [*(result["content"] or []), _text_block(answer.note)]
    if "task" in request["params"]:
        # This client expects a task, and would refuse a plain result.
        text = "\n".join(filter(None, map(block_text, result["content"])))
        return Reply(envelope | {"error": {"code": SERVER_ERROR, "message": text, "data": outcome}})
    if outcome:
        result["_meta"] = (result.get("_meta") or {}) | outcome
    return Reply(envelope | {"result": result})
