"""One question to a model, with a typed answer."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from bot.core.errors import Fault, Refused

if TYPE_CHECKING:
    from bot.adapters.store.spend import Meter

T = TypeVar("T")
ANSWER_TOOL_PREFIX = "submit_"


@dataclass(frozen=True)
class Answer(Generic[T]):
    """`queries` and `urls` come from the provider's record of its searches, never from the model's words."""

    value: T
    queries: list[str]
    urls: list[str]


def ask(
    model: str,
    prompt: str,
    output: type[T],
    *,
    meter: "Meter",
    instructions: str = "",
    tools: Sequence[Callable[..., Any]] = (),
    images: Sequence[tuple[bytes, str]] = (),
    web_search: bool = False,
    max_turns: int = 30,
    stop: threading.Event | None = None,
    journal: bytes = b"",
    keep_journal: Callable[[bytes], None] = lambda _: None,
) -> Answer[T]:
    """`images` are (content, media type). After `max_turns` the model must answer from what it has read.

    Given what `keep_journal` last got, a question that was interrupted goes on where it stopped.

    Raises Fault or RetryLater (an outage, an unusable answer), Refused (a bad key, an unknown model, a
    prompt too long), OverBudget or Cancelled.
    """
    from bot.adapters.model.connection import Connection
    from bot.adapters.model.journal import JournalledModel
    from bot.adapters.model.question import Question

    with Connection(model, meter, stop) as connection:
        journalled = JournalledModel(connection.model, journal, keep_journal)
        question = Question(journalled, connection.model.endpoint, output, instructions, tools, web_search)
        try:
            return connection.wait_for(question.answer(prompt, images, max_turns))
        except (Fault, Refused):
            # Unless it was an outage, the same replies would lead to the same end.
            if not isinstance(connection.model.failure, Fault):
                keep_journal(b"")
            raise


def ping(model: str, meter: "Meter") -> None:
    """Make the smallest call there is. Raises as `ask` does."""
    from pydantic_ai.messages import ModelRequest

    from bot.adapters.model.connection import Connection

    with Connection(model, meter) as connection:
        connection.touch([ModelRequest.user_text_prompt("Reply with OK.")])
