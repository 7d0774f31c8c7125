from bot.core.commands import Command, invocations
from handlers.payload import Comment, Event, Pull


class Payload(Event):
    pull_request: Pull
    comment: Comment


def handle(event: Payload) -> Command | None:
    text = event.comment.body or ""
    if event.action != "created" or not event.from_person or not invocations(text):
        return None
    number = event.pull_request.number
    return event.command(
        "comment", number=number, text=text, source=event.comment.id, on_pull=True, in_thread=True
    )
