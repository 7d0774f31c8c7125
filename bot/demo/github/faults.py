"""Failures on demand, for the App's requests alone."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass

from bot.demo.github.world import ApiError, locked


@dataclass
class Mishap:
    method: str
    path: str
    times: int = 1
    error: ApiError | None = None
    after: bool = False
    callback: Callable[[], object] | None = None


class Faults:
    def __init__(self) -> None:
        self.pending: list[Mishap] = []
        self._rate = 0.0
        self._random = random.Random(0)

    def fail(self, method: str, path: str, *, after: bool = False, status: int = 502, times: int = 1) -> None:
        """The next matching request gets an error, before or `after` it takes effect."""
        self.pending.append(Mishap(method, path, times, ApiError(status, "Server Error"), after))

    def limit(self, method: str, path: str, *, retry_after: int | None = None, times: int = 1) -> None:
        message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        self.pending.append(Mishap(method, path, times, ApiError(403, message, headers=headers)))

    def after(self, method: str, path: str, callback: Callable[[], object]) -> None:
        """Call back once the next matching request has taken effect, before the App hears of it."""
        self.pending.append(Mishap(method, path, after=True, callback=callback))

    def at_random(self, rate: float, seed: int = 0) -> None:
        """This share of requests gets a 502, half of them after taking effect."""
        self._rate, self._random = rate, random.Random(seed)

    @locked
    def draw(self, method: str, path: str) -> Mishap | None:
        for mishap in self.pending:
            if mishap.method == method and re.search(mishap.path, path):
                mishap.times -= 1
                if not mishap.times:
                    self.pending.remove(mishap)
                return mishap
        if self._random.random() < self._rate:
            return Mishap(
                method, path, error=ApiError(502, "Server Error"), after=self._random.random() < 0.5
            )
        return None
