import re

from pydantic import BaseModel

from bot.core.commands import Command
from handlers.payload import Event, Identified

MAX_REVERTS = 50


class Repository(Identified):
    default_branch: str
    full_name: str


class Commit(BaseModel):
    message: str


class Payload(Event):
    ref: str
    repository: Repository
    commits: list[Commit] = []


def handle(event: Payload) -> Command | None:
    if event.ref != f"refs/heads/{event.repository.default_branch}":
        return None
    messages = "\n".join(commit.message for commit in event.commits)
    commits = re.findall(r"^This reverts commit ([0-9a-f]{40})", messages, re.MULTILINE)
    pulls = re.findall(
        rf"^Reverts {re.escape(event.repository.full_name)}#(\d{{1,9}})\b", messages, re.MULTILINE
    )
    if not commits and not pulls:
        return None
    return event.command("revert", commits=commits[:MAX_REVERTS], pulls=pulls[:MAX_REVERTS])
