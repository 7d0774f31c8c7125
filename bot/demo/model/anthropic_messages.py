"""Anthropic's `POST /v1/messages`."""

import json
from collections.abc import Iterator
from uuid import uuid4

from bot.demo.model.script import Call, Conversation, Json, Part, Say, Search, content_blocks
from bot.demo.model.tokens import Tokens


def read(body: Json) -> Conversation:
    tools = body.get("tools", [])
    blocks = content_blocks("tools", tools) + content_blocks("system", body.get("system"))
    for message in body["messages"]:
        blocks += content_blocks(message["role"], message["content"])
    if "cache_control" in body:
        blocks[-1] = blocks[-1]._replace(cache_mark=True)
    return Conversation(body["model"], blocks, [tool["name"] for tool in tools])


def _content(part: Part) -> Iterator[Json]:
    identity = uuid4().hex
    match part:
        case Say(text):
            yield {"type": "text", "text": text}
        case Call(tool, args):
            yield {"type": "tool_use", "id": f"toolu_{identity}", "name": tool, "input": args}
        case Search(query, urls):
            use = f"srvtoolu_{identity}"
            found = [
                {"type": "web_search_result", "url": url, "title": url, "encrypted_content": ""}
                for url in urls
            ]
            yield {"type": "server_tool_use", "id": use, "name": "web_search", "input": {"query": query}}
            yield {"type": "web_search_tool_result", "tool_use_id": use, "content": found}


def whole(model: str, parts: list[Part], tokens: Tokens) -> Json:
    searches = sum(isinstance(part, Search) for part in parts)
    return {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [block for part in parts for block in _content(part)],
        "stop_reason": "tool_use" if any(isinstance(part, Call) for part in parts) else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": tokens.input - tokens.cache_read - tokens.cache_write,
            "cache_read_input_tokens": tokens.cache_read,
            "cache_creation_input_tokens": tokens.cache_write,
            "output_tokens": tokens.output,
            "server_tool_use": {"web_search_requests": searches, "web_fetch_requests": 0},
        },
    }


def stop(message: Json, reason: str) -> None:
    message["stop_reason"] = {"length": "max_tokens", "refusal": "refusal"}[reason]


def events(message: Json, request: Json) -> Iterator[Json]:
    usage = message["usage"]
    opening: Json = message | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        empty, delta = block, None
        if "text" in block:
            empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        elif "input" in block:
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        if delta:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": usage["output_tokens"]}}
    yield {"type": "message_stop"}
