"""The built-in agent. Its loop runs in the worker, and only its tools reach the sandbox."""

from functools import cache

from pydantic_ai.messages import (
    CachePoint,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

import prompts
from bot.adapters.agents.session import NOTES_FILE, Ended, Session
from bot.adapters.agents.tools import TOOLS
from bot.adapters.model import prices
from bot.adapters.model.connection import Connection, ContextFull, tokens_in
from bot.core.errors import Refused, RetryLater

USABLE_CONTEXT = 0.75
# Past this, each turn costs more than a fresh start does, however much the model could hold.
MAX_CONTEXT_TOKENS = 150_000
RECAP_CHARACTERS = 24_000
SHORTEST_RECAP = 1000
CUT_SHORT = "Your reply was cut short. Carry on, in smaller steps."
NOT_RUN = "This call was not run, since it may be incomplete."
EMPTY = "Your reply was empty. Carry on, or say that you have finished."
MAX_WAITS = 10
LONGEST_WAIT_SECONDS = 120


@cache
def definitions() -> list[ToolDefinition]:
    schemas = {name: tool.model_json_schema() for name, tool in TOOLS.items()}
    return [
        ToolDefinition(name=name, description=schema.pop("description"), parameters_json_schema=schema)
        for name, schema in schemas.items()
    ]


def opening(brief: str, *rest: str) -> list[ModelMessage]:
    """Up to the cache mark, this is the same for every arm and round."""
    system = SystemPromptPart(prompts.render("agent/system"))
    return [ModelRequest([system, UserPromptPart([brief, CachePoint(), *rest])])]


def _use(session: Session, call: ToolCallPart) -> str:
    if call.tool_name not in TOOLS:
        return f"There is no tool {call.tool_name}. There are: {', '.join(TOOLS)}."
    try:
        tool = TOOLS[call.tool_name].model_validate_json(call.args_as_json_str())
    except ValueError as error:
        return f"Wrong arguments: {error}"
    session.transcript.add(
        f"{call.tool_name}: " + "\n".join(map(str, tool.model_dump(exclude_defaults=True).values()))
    )
    try:
        return tool.use(session)
    except Refused as error:
        return str(error)


def _follow_up(session: Session, response: ModelResponse) -> list[ModelRequestPart]:
    """What to tell the model next: nothing, once it has finished."""
    session.transcript.add(response.text or "")
    parts: list[ModelRequestPart] = []
    cut_short = response.finish_reason == "length"
    for call in response.tool_calls:
        # Half a command can do what the whole would not.
        result = NOT_RUN if cut_short and call is response.parts[-1] else _use(session, call)
        session.transcript.add(result)
        parts.append(ToolReturnPart(call.tool_name, result, call.tool_call_id))
    if cut_short:
        parts.append(UserPromptPart(CUT_SHORT))
    return parts


def _recap(session: Session, characters: int) -> str:
    """A full context starts over from the notes and the latest steps, which takes no model call."""
    steps = str(session.transcript)[-characters:]
    session.transcript.add("The context is full; going on from a recap.")
    return prompts.render("agent/recap", notes=session.written(NOTES_FILE), steps=steps)


def _wait(session: Session, limit: RetryLater) -> None:
    """Ending here would lose the conversation. The wait is not taken from the arm's time."""
    session.waits += 1
    if session.waits > MAX_WAITS or limit.seconds > LONGEST_WAIT_SECONDS:
        raise limit
    session.transcript.add(f"The provider asks for a wait of {limit.seconds:.0f} s.")
    session.deadline += limit.seconds
    session.stop.wait(limit.seconds)


def work(session: Session, brief: str, advice: str) -> None:
    with Connection(session.required_model(), session.meter, session.stop, session.deadline) as connection:
        room = min(prices.context_tokens(connection.model.endpoint) * USABLE_CONTEXT, MAX_CONTEXT_TOKENS)
        messages, recap_size = opening(brief, advice), RECAP_CHARACTERS
        nudged = False
        while True:
            session.check_limits()
            try:
                response = connection.request(messages, definitions())
            except TimeoutError:
                if failure := connection.model.failure:  # The time went on an outage.
                    raise failure from None
                continue
            except RetryLater as limit:
                _wait(session, limit)
                connection.deadline = session.deadline
                continue
            except ContextFull as error:
                if len(messages) == 1:
                    recap_size //= 4
                if not session.turns or recap_size < SHORTEST_RECAP:
                    raise Ended("limit", f"The brief does not fit the model's context. {error}") from error
                messages = opening(brief, advice, _recap(session, recap_size))
                continue
            session.turns += 1
            if response.finish_reason == "content_filter":
                raise Refused(f"{session.model} declined the task. {response.text or ''}".strip())
            parts = _follow_up(session, response)
            if not (parts or (response.text or "").strip() or nudged):
                # Anthropic's advice: the same request again would get the same silence.
                parts, nudged = [UserPromptPart(EMPTY)], True
            if not parts:
                return
            messages += [response, ModelRequest(parts)]
            if response.usage.total_tokens + tokens_in(messages[-1:]) > room:
                messages = opening(brief, advice, _recap(session, recap_size))
