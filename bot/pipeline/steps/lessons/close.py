"""A lesson pull request has ended: merged, its lesson is promoted; closed, it is rejected for good."""

from contextlib import suppress

from bot.adapters.store import lesson_pulls
from bot.adapters.store import lessons as store
from bot.core.errors import Refused
from bot.pipeline.context import Context
from bot.pipeline.lessons.desk import Asker
from bot.pipeline.transaction import JobCommit, Transaction, nothing


def perform(ctx: Context, branch: str, number: int) -> JobCommit:
    repo, pull = ctx.step.repo, ctx.github.pulls.get(number)
    with ctx.database.read() as connection:
        ours = next(iter(lesson_pulls.find(connection, repo=repo, branch=branch)), None)
    state = "merged" if pull.merged else "closed"
    if ours is None or ours.number != number or pull.state == "open" or ours.state == state:
        return nothing
    # A branch stays if someone's unmerged commits are on it, or a rule protects it.
    with suppress(Refused):
        ctx.github.branches.delete(branch, pull.head.sha if pull.merged else ours.head)

    def commit(transaction: Transaction) -> None:
        connection = transaction.connection
        store.lock(connection, repo)
        for current in lesson_pulls.find(connection, repo=repo, branch=branch):
            lesson_pulls.save(connection, current.model_copy(update={"state": state}))
        if ours.learned is None:
            return
        path = ours.lessons[0].lesson.path
        if pull.merged:
            store.update(connection, ours.learned, state="promoted", path=path)
            asker = Asker(repo=repo, number=number, marker="lesson-upstream").model_dump()
            transaction.job("lessons.submit", repo, serial=f"lessons:{repo}", argument=path, asker=asker)
        else:
            store.update(connection, ours.learned, state="rejected")
        transaction.learn(repo)

    return commit
