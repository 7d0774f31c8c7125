from pydantic import BaseModel

from bot.core.commands import BRANCH_PREFIX, Command
from handlers.payload import Event


class Suite(BaseModel):
    head_branch: str | None = None
    head_sha: str
    conclusion: str | None = None


class Payload(Event):
    check_suite: Suite


def handle(event: Payload) -> Command | None:
    suite, branch = event.check_suite, event.check_suite.head_branch or ""
    failed = event.action == "completed" and suite.conclusion in ("failure", "timed_out")
    if failed and branch.startswith(BRANCH_PREFIX):
        return event.command("checks-failed", branch=branch, commits=[suite.head_sha])
    return None
