from collections.abc import Iterable

from bot.core.base import Frozen


class Usage(Frozen):
    """One model call. `input_tokens` includes the cached ones; `usd` is None where the price is unknown."""

    model: str
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    usd: float | None = None

    @classmethod
    def total(cls, calls: Iterable["Usage"]) -> "Usage":
        """The price is unknown if that of any call with tokens is."""
        calls = list(calls)
        tokens = {
            name: sum(getattr(call, name) for call in calls) for name in cls.model_fields if "tokens" in name
        }
        priced = all(call.usd is not None or not call.input_tokens + call.output_tokens for call in calls)
        return cls(model="", **tokens, usd=sum(call.usd or 0 for call in calls) if priced else None)
