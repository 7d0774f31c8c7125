"""What a command's action works with."""

from dataclasses import dataclass, field

from bot.adapters.github.models import Issue
from bot.pipeline.intake.arrival import Arrival
from bot.pipeline.transaction import Change, Transaction
from bot.render.text import fit


@dataclass
class Order:
    """An action that cannot be done raises BadInput, before it has changed anything."""

    transaction: Transaction
    arrival: Arrival
    # Fetched for the commands that start a run; None if it is closed, or if this is someone else's pull request.
    issue: Issue | None
    current: Change | None
    # Someone has pushed to our branch since we did.
    pushed_to: bool
    _replies: list[str] = field(default_factory=list)

    @property
    def change(self) -> Change:
        assert self.current, "this command applies only where there is a run"
        return self.current

    @property
    def sender(self) -> str:
        return self.arrival.command.sender

    @property
    def thread(self) -> int | None:
        command = self.arrival.command
        return command.source if command.in_thread else None

    def reply(self, text: str) -> None:
        self._replies.append(text)

    def take_back_replies(self) -> None:
        """For a later command of the same comment that makes them out of date."""
        self._replies.clear()

    def send_replies(self) -> None:
        command = self.arrival.command
        if self._replies:
            marker = f"reply:{command.kind}:{command.source}"
            self.transaction.say(self.arrival.repo, command.number, marker, fit(self._replies), self.thread)
