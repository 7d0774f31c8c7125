"""The replies of a conversation so far, so that an interrupted one is not paid for twice."""

from collections.abc import Callable

from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings


class JournalledModel(WrapperModel):
    """Gives the `earlier` replies again before it asks for new ones. Their tool calls only read."""

    def __init__(self, wrapped: Model, earlier: bytes, keep: Callable[[bytes], None]) -> None:
        super().__init__(wrapped)
        self._replies = ModelMessagesTypeAdapter.validate_json(earlier or b"[]")
        self._given = 0
        self._keep = keep

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        if self._given == len(self._replies):
            self._replies.append(
                await self.wrapped.request(messages, model_settings, model_request_parameters)
            )
            self._keep(ModelMessagesTypeAdapter.dump_json(self._replies))
        reply = self._replies[self._given]
        self._given += 1
        assert isinstance(reply, ModelResponse)
        return reply
