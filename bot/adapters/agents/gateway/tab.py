"""What one call through the gateway costs, read from its reply."""

import json
import re
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import genai_prices

from bot.adapters.model import prices
from bot.adapters.model.providers import Endpoint
from bot.core.spend import Usage

if TYPE_CHECKING:
    from bot.adapters.store.spend import Meter

_UNITS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_1h_tokens")
_FAILURES = ("error", "response.failed")
_IMAGE = re.compile(rb'(?:;base64,|"data": ")(?:iVBOR|/9j/|R0lGOD|UklGR)[A-Za-z0-9+/=]*')


def _length(delta: object) -> int:
    """The characters of text in a piece of a stream, whatever its shape."""
    if isinstance(delta, dict):
        return sum(_length(value) for key, value in delta.items() if key not in ("type", "signature"))
    if isinstance(delta, list):
        return sum(map(_length, delta))
    return len(delta) if isinstance(delta, str) else 0


class Tab:
    """Opening one reserves the call's cost, and raises OverBudget."""

    def __init__(self, where: Endpoint, flavor: str, meter: "Meter", request: bytes) -> None:
        self.failure: str | None = None
        self.ended = False
        self._where, self._flavor, self._meter = where, flavor, meter
        text, images = _IMAGE.subn(b"", request)
        self._asked = prices.tokens_in(len(text), images)
        self._reported: dict[str, Any] = {}
        self._characters = 0
        self._reserved_output = prices.USUAL_REPLY_TOKENS
        self._lock = threading.Lock()
        self._tickets = [meter.reserve(prices.estimate(where, self._asked, self._reserved_output))]

    def read(self, data: bytes) -> None:
        """Take in a whole reply, or one event of a stream."""
        self.ended |= data.strip() == b"[DONE]"
        with suppress(ValueError, AttributeError):
            event = json.loads(data)
            holder = event.get("message") or event.get("response") or event
            if event.get("type") in _FAILURES or event.get("error"):
                self.failure = json.dumps(event.get("error") or event.get("message") or holder.get("error"))
            self._characters += _length([event.get(key) for key in ("delta", "choices", "content", "output")])
            if usage := holder.get("usage"):
                self._reported |= {key: value for key, value in usage.items() if value is not None}
                self.ended = event.get("type") != "message_start"

    def keep_ahead(self) -> None:
        """Reserve more for a stream that outgrows its estimate. Raises OverBudget."""
        with self._lock:
            if (
                self._tickets
                and not self.ended
                and prices.tokens_in(self._characters) > self._reserved_output
            ):
                more = self._reserved_output // 2
                self._tickets.append(self._meter.reserve(prices.priced(self._where, output_tokens=more)))
                self._reserved_output += more

    def settle(self, billed: bool = True) -> None:
        """Only the first call counts."""
        with self._lock:
            nothing = Usage(model=self._where.model, usd=0)
            for index, ticket in enumerate(self._tickets):
                self._meter.settle(ticket, self._usage() if billed and not index else nothing)
            self._tickets = []

    def _usage(self) -> Usage:
        """What a reply did not get as far as reporting is charged by length."""
        counts = {"input_tokens": self._asked, "output_tokens": 0}
        with suppress(ValueError, LookupError):
            reply = {"model": None, "usage": self._reported}
            provider = genai_prices.data_snapshot.get_snapshot().find_provider(None, self._where.vendor, None)
            _, usage = provider.extract_usage(reply, api_flavor=self._flavor)
            counts = {unit: int(usage.reported_value(unit)) for unit in _UNITS}
        if not (self.ended and counts["output_tokens"]):
            counts["output_tokens"] = max(counts["output_tokens"], prices.tokens_in(self._characters))
        return prices.priced(self._where, **counts)
