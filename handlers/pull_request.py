from bot.core.commands import BRANCH_PREFIX, Command
from handlers.payload import Event, Pull


class Payload(Event):
    pull_request: Pull


def handle(event: Payload) -> Command | None:
    pull = event.pull_request
    if event.action in ("closed", "reopened") and pull.head.ref.startswith(BRANCH_PREFIX):
        return event.command(f"pull-{event.action}", number=pull.number, branch=pull.head.ref, on_pull=True)
    return None
