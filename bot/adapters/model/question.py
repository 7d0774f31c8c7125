"""The conversation behind `ask`: the model reads and searches as it likes, then it has to answer."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic

from pydantic_ai import Agent, NativeOutput, ToolOutput, UsageLimits, capture_run_messages
from pydantic_ai.capabilities import NativeTool
from pydantic_ai.exceptions import ModelRequestRejectedError, UsageLimitExceeded
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    NativeToolCallPart,
    NativeToolReturnPart,
    UserContent,
)
from pydantic_ai.models import Model
from pydantic_ai.native_tools import WebSearchTool

from bot.adapters.model.asking import ANSWER_TOOL_PREFIX, Answer, T
from bot.adapters.model.providers import Endpoint

CORRECTIONS = 2
MAX_SEARCHES = 8
ANSWER_NOW = "Give your answer now, in the form asked for, from what you have so far."
NO_IMAGES = "The attached images could not be shown to you."


def _strings(data: object, keys: tuple[str, ...], wanted: bool = False) -> Iterator[str]:
    """Every string under one of `keys`, at any depth: each provider nests its search records its own way."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _strings(value, keys, key in keys)
    elif isinstance(data, list):
        for item in data:
            yield from _strings(item, keys, wanted)
    elif wanted and isinstance(data, str):
        yield data


def _with_searches(value: T, messages: Sequence[ModelMessage]) -> Answer[T]:
    parts = [part for message in messages for part in message.parts]
    calls = [part.args_as_dict() for part in parts if isinstance(part, NativeToolCallPart)]
    results = [part.content for part in parts if isinstance(part, NativeToolReturnPart)]
    queries, urls = _strings(calls, ("query", "queries")), _strings(results, ("url",))
    return Answer(value, list(dict.fromkeys(queries)), list(dict.fromkeys(urls)))


class Question(Generic[T]):
    def __init__(
        self,
        model: Model,
        endpoint: Endpoint,
        output: type[T],
        instructions: str,
        tools: Sequence[Callable[..., Any]],
        web_search: bool,
    ) -> None:
        self.model = model
        self.endpoint = endpoint
        self.output = output
        self.instructions = instructions or None
        self.tools = tools
        self.web_search = web_search and not endpoint.chat_only

    async def answer(self, prompt: str, images: Sequence[tuple[bytes, str]], max_turns: int) -> Answer[T]:
        """An image may be too tall or damaged, or the model blind. The words are still worth asking."""
        pictures = [BinaryContent(data, media_type=kind) for data, kind in images]
        try:
            return await self._answer([prompt, *pictures], max_turns)
        except ModelRequestRejectedError:
            if not images:
                raise
        return await self._answer([prompt, NO_IMAGES], max_turns)

    async def _answer(self, content: list[UserContent], max_turns: int) -> Answer[T]:
        name = re.sub(r"\W", "_", self.output.__name__)
        as_tool = ToolOutput(self.output, name=ANSWER_TOOL_PREFIX + name)
        history: list[ModelMessage] = []
        if self.tools or self.web_search:
            with capture_run_messages() as history:
                value = await self._explore(content, as_tool, max_turns)
            if value is not None:
                return _with_searches(value, history)
            content = [ANSWER_NOW]
        # Small local models fumble tool calls, but their servers can hold them to a schema.
        form = NativeOutput(self.output, name=name) if self.endpoint.chat_only else as_tool
        agent = Agent(self.model, output_type=form, instructions=self.instructions, retries=CORRECTIONS)
        result = await agent.run(content, message_history=history)
        return _with_searches(result.output, result.all_messages())

    async def _explore(self, content: list[UserContent], form: ToolOutput[T], max_turns: int) -> T | None:
        """None if the model ran out of turns, or ended in prose."""
        # Only Anthropic takes a limit on searches.
        search = WebSearchTool(max_uses=MAX_SEARCHES if self.endpoint.vendor == "anthropic" else None)
        searching = [NativeTool(search)] if self.web_search else []
        agent: Agent[object, T | str] = Agent(
            self.model,
            output_type=[form, str],
            instructions=self.instructions,
            tools=self.tools,
            capabilities=searching,
            retries=CORRECTIONS,
        )
        settings: Any = {"cache": True, "openai_include_web_search_sources": self.web_search}
        try:
            result = await agent.run(
                content, model_settings=settings, usage_limits=UsageLimits(request_limit=max_turns)
            )
        except UsageLimitExceeded:
            return None
        return None if isinstance(result.output, str) else result.output
