"""What an attempt did, redacted and of bounded size."""

import threading
from collections import deque
from collections.abc import Callable

from bot.adapters.model import model_keys
from bot.core.redact import redact

MAX_LINE = 2000
HEAD_CHARACTERS = 100_000
TAIL_CHARACTERS = 300_000


def shortened(text: str, limit: int) -> str:
    """The start and, at greater length, the end: that is where a command says what went wrong."""
    if len(text) <= limit:
        return text
    head = limit // 3
    return f"{text[:head]}\n[{len(text) - limit} characters left out]\n{text[head - limit :]}"


class Transcript:
    def __init__(self, progress: Callable[[str], None]) -> None:
        self.secrets = model_keys()
        self._progress = progress
        self._lock = threading.Lock()
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._head_size = self._tail_size = self._dropped = 0

    def redacted(self, text: str, limit: int) -> str:
        """Redacting comes first, since half a key is no longer recognised."""
        return shortened(redact(text, self.secrets).replace("\0", ""), limit)

    def add(self, text: str, limit: int = 4000) -> None:
        with self._lock:
            for line in self.redacted(text, limit).splitlines():
                if line := line[:MAX_LINE].rstrip():
                    self._keep(line)
                    self._progress(line)

    def _keep(self, line: str) -> None:
        if self._head_size < HEAD_CHARACTERS:
            self._head.append(line)
            self._head_size += len(line) + 1
            return
        self._tail.append(line)
        self._tail_size += len(line) + 1
        while self._tail_size > TAIL_CHARACTERS:
            self._tail_size -= len(self._tail.popleft()) + 1
            self._dropped += 1

    def __str__(self) -> str:
        with self._lock:
            gap = [f"[{self._dropped} lines left out]"] if self._dropped else []
            return "\n".join([*self._head, *gap, *self._tail])
