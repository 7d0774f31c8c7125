"""A metered pydantic-ai model that one thread can call synchronously. Importing this is slow."""

import asyncio
import math
import threading
import time
from collections.abc import Coroutine, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pydantic_ai
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import BinaryContent, ModelMessage, ModelResponse, NativeToolCallPart
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from bot.adapters.model import prices
from bot.adapters.model.providers import Endpoint, endpoint
from bot.adapters.model.tls import tls_context
from bot.core.errors import Cancelled, Fault, Refused, RetryLater
from bot.core.redact import redact
from bot.core.spend import Usage

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic
    from openai import AsyncOpenAI

    from bot.adapters.store.spend import Meter

T = TypeVar("T")
MAX_REPLY_TOKENS = 16_000
SHORTEST_REPLY_TOKENS = 16
TIMEOUT_SECONDS = 600
PAUSES_SECONDS = (1, 3, 10)
LONGEST_PAUSE_SECONDS = 20
RATE_LIMIT_SECONDS = 60
POLL_SECONDS = 0.1
# By then the provider has read the prompt, and bills it.
_BILLED = (asyncio.CancelledError, exceptions.ModelTimeoutError, exceptions.UnexpectedModelBehavior)

# The banner would write to our output, and it brings a daily check for updates with it.
pydantic_ai.BANNER_ENABLED = False


class ContextFull(Refused):
    """The conversation is longer than the model can read."""


def _open(where: Endpoint) -> "tuple[AsyncAnthropic | AsyncOpenAI, Model]":
    """Each vendor's library takes a second to import, so only the one in use is."""
    options: dict[str, Any] = {"base_url": where.url, "api_key": where.key, "max_retries": 0}
    if where.vendor == "anthropic":
        from anthropic import AsyncAnthropic
        from anthropic import DefaultAsyncHttpxClient as AnthropicHttp
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(**options, http_client=AnthropicHttp(verify=tls_context()))
        return anthropic, AnthropicModel(where.name, provider=AnthropicProvider(anthropic_client=anthropic))

    from openai import AsyncOpenAI, DefaultAsyncHttpxClient
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    openai = AsyncOpenAI(**options, http_client=DefaultAsyncHttpxClient(verify=tls_context()))
    kind = OpenAIChatModel if where.chat_only else OpenAIResponsesModel
    return openai, kind(where.name, provider=OpenAIProvider(openai_client=openai))


def tokens_in(messages: Sequence[ModelMessage]) -> int:
    characters = images = 0
    for part in (part for message in messages for part in message.parts):
        content = getattr(part, "content", None) or getattr(part, "args", "")
        for piece in content if isinstance(content, list) else [content]:
            if isinstance(piece, BinaryContent):
                images += 1
            else:
                characters += len(str(piece))
    return prices.tokens_in(characters, images)


class MeteredModel(WrapperModel):
    """`failure` is how the provider failed the latest call that it ended, if it did."""

    def __init__(self, wrapped: Model, where: Endpoint, meter: "Meter") -> None:
        super().__init__(wrapped)
        self.endpoint = where
        self.meter = meter
        self.failure: Exception | None = None

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        settings: ModelSettings = {"max_tokens": MAX_REPLY_TOKENS, "timeout": TIMEOUT_SECONDS}
        settings.update(model_settings or {})
        # The vendors' own retries would sit out a rate limit of any length, and pass the meter unseen.
        for pause in PAUSES_SECONDS:
            try:
                return await self._once(messages, settings, model_request_parameters)
            except exceptions.ModelAPIError as error:
                wait = error.retry_after or pause
                if wait > LONGEST_PAUSE_SECONDS or not isinstance(self.failure, Fault):
                    raise
                await asyncio.sleep(wait)
        return await self._once(messages, settings, model_request_parameters)

    async def _once(
        self, messages: list[ModelMessage], settings: ModelSettings, parameters: ModelRequestParameters
    ) -> ModelResponse:
        asked = tokens_in(messages) + prices.tokens_in(len(repr(parameters)))
        ticket = self.meter.reserve(prices.estimate(self.endpoint, asked, settings["max_tokens"]))
        usage = Usage(model=self.endpoint.model, usd=0)
        try:
            response = await self.wrapped.request(messages, settings, parameters)
            usage, self.failure = self._usage(response, asked), None
            return response
        except (asyncio.CancelledError, exceptions.AgentRunError) as error:
            if isinstance(error, exceptions.ModelAPIError):
                self.failure = _translated(error, self.endpoint)
            if isinstance(error, _BILLED):
                usage = prices.priced(self.endpoint, input_tokens=asked)
            raise
        finally:
            self.meter.settle(ticket, usage)

    def _usage(self, response: ModelResponse, asked: int) -> Usage:
        """A server that reports no usage is charged by length, so that the caps still bind."""
        used = response.usage
        return prices.priced(
            self.endpoint,
            input_tokens=used.input_tokens or asked,
            output_tokens=used.output_tokens or tokens_in([response]),
            cache_read_tokens=used.cache_read_tokens,
            cache_write_tokens=used.cache_write_tokens,
            web_searches=sum(isinstance(part, NativeToolCallPart) for part in response.parts),
        )


def _translated(error: exceptions.AgentRunError, where: Endpoint) -> Exception:
    message = redact(f"{where.model}: {error.message}", [where.key])[:1000]
    if isinstance(error, exceptions.ModelContextWindowExceededError):
        return ContextFull(message)
    if isinstance(error, exceptions.ModelQuotaExceededError | exceptions.ContentFilterError):
        return Refused(message)
    if isinstance(error, exceptions.ModelHTTPError):
        wait = error.retry_after or 0
        if error.status_code == 429 or wait > LONGEST_PAUSE_SECONDS:
            return RetryLater(message, wait or RATE_LIMIT_SECONDS)
        if 400 <= error.status_code < 500 and error.status_code not in (408, 409):
            return Refused(message)
    return Fault(message)


class Connection:
    """`deadline` is on the monotonic clock; a call that is still under way then raises TimeoutError."""

    def __init__(
        self, model: str, meter: "Meter", stop: threading.Event | None = None, deadline: float = math.inf
    ) -> None:
        where = endpoint(model)
        self._client, wrapped = _open(where)
        self.model = MeteredModel(wrapped, where, meter)
        self._stop = stop or threading.Event()
        self.deadline = deadline
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._runner:
            self._runner.run(self._client.close())

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return self._runner.run(self._watched(work))
        except exceptions.AgentRunError as error:
            raise _translated(error, self.model.endpoint) from None

    async def _watched(self, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.ensure_future(work)
        while not self._stop.is_set() and time.monotonic() < self.deadline:
            await asyncio.wait([task], timeout=POLL_SECONDS)
            if task.done():
                return task.result()
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        raise Cancelled if self._stop.is_set() else TimeoutError

    def request(
        self,
        messages: Sequence[ModelMessage],
        tools: Sequence[ToolDefinition] = (),
        max_tokens: int = MAX_REPLY_TOKENS,
    ) -> ModelResponse:
        """One call. With tools there will be more, so the conversation is marked for the cache."""
        settings = ModelSettings(max_tokens=max_tokens, cache=bool(tools))
        parameters = ModelRequestParameters(function_tools=list(tools))
        return self.wait_for(
            model_request(self.model, messages, model_settings=settings, model_request_parameters=parameters)
        )

    def touch(self, messages: Sequence[ModelMessage], tools: Sequence[ToolDefinition] = ()) -> None:
        """Have the provider read `messages`, and pay for next to no reply."""
        self.request(messages, tools, SHORTEST_REPLY_TOKENS)
