from bot.core.commands import BRANCH_PREFIX, Command, invocations
from handlers.payload import Comment, Event, Pull


class Review(Comment):
    state: str


class Payload(Event):
    pull_request: Pull
    review: Review


def handle(event: Payload) -> Command | None:
    pull, review = event.pull_request, event.review
    if event.action != "submitted" or not event.from_person:
        return None
    if not (pull.head.ref.startswith(BRANCH_PREFIX) or invocations(review.body or "")):
        return None
    return event.command(
        "review",
        number=pull.number,
        branch=pull.head.ref,
        on_pull=True,
        text=review.body or "",
        source=review.id,
        review_state=review.state.lower(),
    )
