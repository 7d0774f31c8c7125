"""Reviews that teach, and what happens to lesson pull requests."""

from bot.core.lessons.proposal import LESSON_BRANCHES
from bot.pipeline.intake.arrival import Arrival
from bot.pipeline.lessons.proposing import pull_job
from bot.pipeline.transaction import Transaction


def follow(transaction: Transaction, arrival: Arrival) -> None:
    """Beside whatever else the delivery does. Each job checks the sender's access itself."""
    command, repo = arrival.command, arrival.repo
    if command.branch.startswith(LESSON_BRANCHES):
        if command.kind == "pull-closed":
            pull_job(transaction, "close", repo, command.branch, number=command.number)
        elif command.review_state in ("approved", "changes_requested"):
            pull_job(
                transaction, "review", repo, command.branch, number=command.number, review=command.source
            )
    elif command.kind == "review" and arrival.run:
        transaction.job(
            "lessons.heed",
            repo,
            run=arrival.run.id,
            review=command.source,
            login=command.sender,
            body=command.text,
        )
