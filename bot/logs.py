"""One JSON object a line, on standard error, with the run and the step where there are any."""

import json
import logging
import threading
from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime

about: ContextVar[dict[str, object] | None] = ContextVar("about", default=None)


class _Json(logging.Formatter):
    def __init__(self, redact: Callable[[str], str]) -> None:
        super().__init__()
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": when, "level": record.levelname.lower(), **(about.get() or {})}
        return json.dumps(line | {"message": self._redact(super().format(record))})


def configure(redact: Callable[[str], str], level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json(redact))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("bot").setLevel(level)
    # Python prints these two by itself, neither as JSON nor redacted.
    logging.captureWarnings(True)
    threading.excepthook = lambda failure: logging.error("a thread failed", exc_info=failure.exc_value)
