from bot.core.commands import Command
from handlers.payload import Event, Identified


class Payload(Event):
    repositories_added: list[Identified] = []
    repositories_removed: list[Identified] = []


def handle(event: Payload) -> Command | None:
    if event.repositories_added:
        return event.command("installed", repos=[repo.id for repo in event.repositories_added])
    if event.repositories_removed:
        return event.command("uninstalled", repos=[repo.id for repo in event.repositories_removed])
    return None
