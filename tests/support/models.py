"""The scripted model, with this process pointed at it."""

import os
from contextlib import contextmanager
from unittest import mock

from bot.demo.model import Fail, ScriptedModel

CLAUDE = "anthropic:claude-sonnet-4-6"
GPT_CHAT = "openai:gpt-5.4"
GPT_RESPONSES = "openai-responses:gpt-5.4"
EVERY_PROTOCOL = [CLAUDE, GPT_CHAT, GPT_RESPONSES]
NO_CREDIT = [
    Fail(400, "Your credit balance is too low to access the Anthropic API."),
    Fail(400, "You have reached your specified workspace API usage limits."),
    Fail(402),
]


@contextmanager
def scripted(script):
    """None of the caller's own keys or addresses is left in reach."""
    others = {k: v for k, v in os.environ.items() if not k.startswith(("ANTHROPIC_", "OPENAI_"))}
    with ScriptedModel(script) as model, mock.patch.dict(os.environ, others | model.env, clear=True):
        yield model


def in_turn(*replies):
    """A script of one reply for each turn. The last one repeats."""
    return lambda conversation: replies[min(conversation.turn, len(replies)) - 1]


def list_price(requests):
    """Dollars for recorded requests at the two models' published rates, without the price library."""
    rates = {"claude-sonnet-4-6": (3, 15, 0.30, 3.75), "gpt-5.4": (2.5, 15, 0.25, 0)}
    total = 0
    for request in requests:
        if tokens := request.tokens:
            fresh = tokens.input - tokens.cache_read - tokens.cache_write
            counts = (fresh, tokens.output, tokens.cache_read, tokens.cache_write)
            total += sum(n * rate for n, rate in zip(counts, rates[request.conversation.model], strict=True))
    return total / 1e6
