"""What every kind of agent has during one attempt: a workspace, limits and a transcript."""

import threading
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from bot.adapters.agents.transcript import Transcript
from bot.adapters.sandbox import Execution, Workspace
from bot.core.errors import Cancelled, Refused

if TYPE_CHECKING:
    from bot.adapters.store.spend import Meter

Ending = Literal[
    "finished", "gave_up", "out_of_time", "out_of_money", "out_of_turns", "limit", "provider_fault", "crashed"
]
NOTES_FILE = f"{Workspace.SCRATCH}/notes.md"
GIVE_UP_FILE = f"{Workspace.SCRATCH}/give-up.md"
MAX_NOTES = 8000
_MAX_READ = 2**20


class Ended(Exception):
    """The attempt is over, in some other way than by finishing."""

    def __init__(self, ending: Ending, reason: str) -> None:
        super().__init__(reason)
        self.ending = ending


@dataclass
class Session:
    workspace: Workspace
    model: str | None
    meter: "Meter"
    stop: threading.Event
    transcript: Transcript
    deadline: float
    max_turns: int
    turns: int = 0
    waits: int = 0

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def required_model(self) -> str:
        if self.model is None:
            raise Refused("This arm needs a model: set MAB_MODEL, or the arm's `model`")
        return self.model

    def check_time(self) -> None:
        if self.stop.is_set():
            raise Cancelled("The attempt was stopped")
        if self.seconds_left <= 0:
            raise Ended("out_of_time", "The attempt ran out of time.")

    def check_limits(self) -> None:
        self.check_time()
        if self.turns >= self.max_turns:
            raise Ended("out_of_turns", f"The attempt used all of its {self.max_turns} turns.")

    def run(self, command: str, seconds: float, **options: Any) -> Execution:
        """Run a command of the agent's. Passing any limit but its own `seconds` ends the attempt."""
        self.check_time()
        done = self.workspace.run(
            command, seconds=min(seconds, self.seconds_left), registries=True, **options
        )
        if done.refused_hosts:
            self.transcript.add(f"Refused, as not on the allowlist: {', '.join(done.refused_hosts)}")
        if done.limit == "time":
            self.check_time()
        elif done.limit:
            raise Ended("limit", f"The attempt passed its limit on {done.limit}.")
        return done

    def written(self, path: str) -> str | None:
        """What the agent left in one of its files."""
        content = self.workspace.read(path, _MAX_READ)
        if content is None:
            return None
        return self.transcript.redacted(content.decode(errors="replace"), MAX_NOTES).strip()
