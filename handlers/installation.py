from bot.core.commands import Command
from handlers.payload import Event, Identified


class Payload(Event):
    repositories: list[Identified] | None = None


def handle(event: Payload) -> Command | None:
    if event.action == "created":
        return event.command("installed", repos=[repo.id for repo in event.repositories or []])
    if event.action in ("deleted", "suspend"):
        return event.command("uninstalled")
    return None
