"""Queue each repository's sync, and take up what was left for later."""

import time

from bot.adapters.store import lesson_pulls, repositories
from bot.adapters.store import lessons as store
from bot.pipeline.context import Context
from bot.pipeline.lessons.proposing import push
from bot.pipeline.transaction import JobCommit, Transaction


def perform(ctx: Context) -> JobCommit:
    day = time.strftime("%Y-%m-%d", time.gmtime())
    with ctx.database.read() as connection:
        installed = [each for each in repositories.find(connection) if each.installation]
        unfinished = store.repos_with_work(connection)
        unopened = [each for each in lesson_pulls.find(connection) if each.number is None]
    served = [each.key for each in installed if ctx.services.serves(each.name.partition("/")[0])]

    def commit(transaction: Transaction) -> None:
        for pull in unopened:
            push(transaction, pull)
        for repo in served:
            # A restart queues this job again, and the key keeps it to one sync a day.
            transaction.job("lessons.sync", repo, serial=f"sync:{repo}", key=f"lessons.sync:{repo}:{day}")
            if repo in unfinished:
                transaction.learn(repo)

    return commit
