"""Expire the runs that nobody answers, look at open pull requests, and drop what is past its retention."""

import time

from bot.adapters.store import retention, runs, tables
from bot.core.states import WAITING, WORKING
from bot.pipeline.context import Context
from bot.pipeline.transaction import JobCommit, Transaction
from bot.render import messages

DAY = 86_400


def perform(ctx: Context) -> JobCommit:
    settings, now, columns = ctx.settings, time.time(), tables.runs.c
    retention.drop_old(ctx.database, now - settings.retention_days * DAY)
    # No worker takes over from a `mab run` that was killed.
    idle = columns.state.in_(WAITING) | (columns.state.in_(WORKING) & columns.issue.is_(None))
    long_in_review = (columns.state == "in-review") & (columns.updated_at < now - DAY)

    def commit(transaction: Transaction) -> None:
        for run_id in runs.ids(
            transaction.connection, idle, columns.updated_at < now - settings.wait_days * DAY
        )[:100]:
            change = transaction.change(run_id)
            if change.run.state in WAITING or not change.run.issue:
                change.give_up("expired", messages.expired(change.run, settings.wait_days))
        for run_id in runs.ids(transaction.connection, long_in_review):
            transaction.change(run_id).aside("check_pull")

    return commit
