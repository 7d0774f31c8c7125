from pydantic import BaseModel

from bot.core.commands import BRANCH_PREFIX, Command
from handlers.payload import Event


class Branch(BaseModel):
    name: str


class Payload(Event):
    sha: str
    state: str
    branches: list[Branch] = []


def handle(event: Payload) -> Command | None:
    ours = [branch.name for branch in event.branches if branch.name.startswith(BRANCH_PREFIX)]
    if ours and event.state in ("failure", "error"):
        return event.command("checks-failed", branch=ours[0], commits=[event.sha])
    return None
