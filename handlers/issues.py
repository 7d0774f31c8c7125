from bot.core.commands import LABEL, Command
from handlers.payload import Event, Issue, Label


class Payload(Event):
    issue: Issue
    label: Label | None = None


def handle(event: Payload) -> Command | None:
    issue = event.issue
    ours = event.label is not None and event.label.name.lower() == LABEL
    if event.action == "labeled" and ours:
        return event.command("label", number=issue.number, **issue.as_it_stands())
    if event.action == "unlabeled" and ours:
        return event.command("unlabel", number=issue.number)
    if event.action in ("closed", "transferred", "deleted"):
        return event.command("issue-closed", number=issue.number)
    return None
