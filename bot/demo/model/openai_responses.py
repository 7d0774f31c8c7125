"""OpenAI's `POST /v1/responses`."""

import json
import time
from collections.abc import Iterator
from uuid import uuid4

from bot.demo.model.script import Block, Call, Conversation, Json, Part, Say, Search, content_blocks
from bot.demo.model.tokens import Tokens


def read(body: Json) -> Conversation:
    tools = body.get("tools") or []
    blocks = content_blocks("tools", tools) + content_blocks("system", body.get("instructions"))
    items = body["input"]
    for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        if "content" in item and "role" in item:
            blocks += content_blocks(item["role"], item["content"])
        elif "output" in item:
            blocks += content_blocks("user", item["output"])
        else:
            blocks.append(Block("assistant", json.dumps(item)))
    schema_name = body.get("text", {}).get("format", {}).get("name")
    return Conversation(
        body["model"], blocks, [tool.get("name", tool["type"]) for tool in tools], schema_name
    )


def _item(part: Part) -> Json:
    identity = uuid4().hex
    match part:
        case Say(text):
            content = [{"type": "output_text", "text": text, "annotations": []}]
            return {"type": "message", "id": f"msg_{identity}", "role": "assistant", "content": content}
        case Call(tool, args):
            call = {"call_id": f"call_{identity}", "name": tool, "arguments": json.dumps(args)}
            return {"type": "function_call", "id": f"fc_{identity}", **call}
        case Search(query, urls):
            action = {
                "type": "search",
                "query": query,
                "sources": [{"type": "url", "url": url} for url in urls],
            }
            return {"type": "web_search_call", "id": f"ws_{identity}", "action": action}


def whole(model: str, parts: list[Part], tokens: Tokens) -> Json:
    return {
        "id": f"resp_{uuid4().hex}",
        "object": "response",
        "created_at": int(time.time()),
        "model": model,
        "status": "completed",
        "output": [_item(part) | {"status": "completed"} for part in parts],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": tokens.input,
            "input_tokens_details": {"cached_tokens": tokens.cache_read},
            "output_tokens": tokens.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": tokens.input + tokens.output,
        },
    }


def stop(response: Json, reason: str) -> None:
    cause = {"length": "max_output_tokens", "refusal": "content_filter"}[reason]
    response |= {"status": "incomplete", "incomplete_details": {"reason": cause}}


def _unnumbered_events(response: Json) -> Iterator[Json]:
    opening: Json = response | {"status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": opening}
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        emptied = {key: type(item[key])() for key in ("content", "arguments") if key in item}
        yield {"type": "response.output_item.added", "output_index": index, "item": item | emptied}
        if "arguments" in item:
            yield {"type": "response.function_call_arguments.delta", "delta": item["arguments"], **place}
        for piece in item.get("content", []):
            place["content_index"] = 0
            yield {"type": "response.content_part.added", "part": piece | {"text": ""}, **place}
            yield {"type": "response.output_text.delta", "delta": piece["text"], "logprobs": [], **place}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}


def events(response: Json, request: Json) -> Iterator[Json]:
    for number, event in enumerate(_unnumbered_events(response)):
        yield event | {"sequence_number": number}
