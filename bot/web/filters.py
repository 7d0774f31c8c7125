"""How the templates word states, times and amounts."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from bot.core.states import WAITING, WORKING, State
from bot.render.messages import NEXT_STEPS, PROGRESS, cost, duration
from bot.render.text import count

_TONES = {"in-review": "good", "merged": "merged", "done": "good", "failed": "bad", "reverted": "bad"}


def _tone(state: State) -> str:
    return "busy" if state in WORKING else "waiting" if state in WAITING else _TONES.get(state, "quiet")


def _without_dollars(text: str) -> str:
    return re.sub(r"\$\d[\d,]*(\.\d+)?", "$…", text)


FILTERS: dict[str, Callable[..., object]] = {
    "moment": lambda seconds: datetime.fromtimestamp(seconds, UTC),
    "cost": cost,
    "duration": duration,
    "counted": count,
    "tone": _tone,
    "progress": PROGRESS.get,
    "next_steps": NEXT_STEPS.get,
    "without_dollars": _without_dollars,
}
