"""The states of a run."""

from typing import Literal, get_args

Working = Literal[
    "preparing", "designing", "researching", "specifying", "attempting", "judging", "publishing"
]  # fmt: skip
Waiting = Literal[
    "needs-answers", "needs-roadmap-approval", "blocked", "needs-approval", "needs-decision", "needs-pick",
    "needs-push-approval", "paused", "stuck",
]  # fmt: skip
Ended = Literal["merged", "closed", "reverted", "done", "failed", "cancelled", "expired"]
State = Working | Waiting | Ended | Literal["in-review", "tracking"]

WORKING: frozenset[State] = frozenset(get_args(Working))
WAITING: frozenset[State] = frozenset(get_args(Waiting))
ENDED: frozenset[State] = frozenset(get_args(Ended))
BEFORE_ATTEMPTS: frozenset[State] = frozenset(
    ["preparing", "designing", "researching", "specifying", "needs-answers", "blocked", "needs-approval"]
)

# Beside `mab-run`, which alone means that the App is at work.
LABELS = {
    "mab:needs-you": ("fbca04", "The run waits for a maintainer", WAITING),
    "mab:in-review": ("0e8a16", "The run has opened a pull request", frozenset(["in-review"])),
    "mab:failed": ("d93f0b", "The run ended without a pull request", frozenset(["failed"])),
}


def label_for(state: State) -> str | None:
    return next((name for name, (_, _, shown_in) in LABELS.items() if state in shown_in), None)
