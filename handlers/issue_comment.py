from bot.core.commands import LABEL, STARTERS, Command, invocations
from handlers.payload import Comment, Event, Issue


class Payload(Event):
    issue: Issue
    comment: Comment


def handle(event: Payload) -> Command | None:
    if event.action != "created" or not event.from_person:
        return None
    issue, text = event.issue, event.comment.body or ""
    may_answer_our_questions = any(label.name.lower() == LABEL for label in issue.labels)
    verbs = {each.verb for each in invocations(text)}
    if not (may_answer_our_questions or verbs):
        return None
    on_pull = issue.pull_request is not None
    request = issue.as_it_stands() if verbs & STARTERS and not on_pull else {}
    return event.command(
        "comment", number=issue.number, text=text, source=event.comment.id, on_pull=on_pull, **request
    )
