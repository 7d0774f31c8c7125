"""OpenAI's `POST /v1/chat/completions`, which compatible servers also speak."""

import json
import time
from collections.abc import Iterator
from uuid import uuid4

from bot.demo.model.script import Call, Conversation, Json, Part, Say, content_blocks
from bot.demo.model.tokens import Tokens


def read(body: Json) -> Conversation:
    tools = body.get("tools", [])
    blocks = content_blocks("tools", tools)
    for message in body["messages"]:
        blocks += content_blocks(message["role"], message.get("content"))
        blocks += content_blocks("assistant", message.get("tool_calls"))
    schema_name = body.get("response_format", {}).get("json_schema", {}).get("name")
    return Conversation(body["model"], blocks, [tool["function"]["name"] for tool in tools], schema_name)


def whole(model: str, parts: list[Part], tokens: Tokens) -> Json:
    functions = [
        {"name": part.tool, "arguments": json.dumps(part.args)} for part in parts if isinstance(part, Call)
    ]
    text = "".join(part.text for part in parts if isinstance(part, Say))
    message: Json = {"role": "assistant", "content": text or None}
    if functions:
        message["tool_calls"] = [
            {"index": index, "id": f"call_{uuid4().hex}", "type": "function", "function": function}
            for index, function in enumerate(functions)
        ]
    return {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if functions else "stop"}],
        "usage": {
            "prompt_tokens": tokens.input,
            "prompt_tokens_details": {"cached_tokens": tokens.cache_read},
            "completion_tokens": tokens.output,
            "total_tokens": tokens.input + tokens.output,
        },
    }


def stop(completion: Json, reason: str) -> None:
    completion["choices"][0]["finish_reason"] = {"length": "length", "refusal": "content_filter"}[reason]


def events(completion: Json, request: Json) -> Iterator[Json | str]:
    chunk = completion | {"object": "chat.completion.chunk", "usage": None}
    [choice] = completion["choices"]
    yield chunk | {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if request.get("stream_options", {}).get("include_usage"):
        yield chunk | {"choices": [], "usage": completion["usage"]}
    yield "[DONE]"
