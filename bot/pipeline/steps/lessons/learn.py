"""Work through a repository's new lessons, one question at a time, and then see what is due."""

from bot.adapters.store import runs
from bot.pipeline.context import Context
from bot.pipeline.lessons.desk import Desk
from bot.pipeline.lessons.learning import next_move
from bot.pipeline.transaction import JobCommit, Transaction


def perform(ctx: Context, run: int | None = None) -> JobCommit:
    with ctx.database.read() as connection:
        rules = runs.get(connection, run).rules if run else None
    desk, serial = Desk(ctx, rules), ctx.step.serial
    move = next_move(desk)
    options = rules.config.lessons if rules else None
    may_be_due = any(
        each.state == "unreviewed"
        and (not options or options.upstream or each.issues >= options.promote_after)
        for each in desk.learned
    )

    def commit(transaction: Transaction) -> None:
        if move:
            move(transaction)
            transaction.learn(desk.repo, run)
        elif may_be_due:
            transaction.job("lessons.promote", desk.repo, serial=serial)

    return commit
