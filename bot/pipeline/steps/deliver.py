"""Leave the change on a new branch of the local repository, and touch nothing else there."""

import time
from pathlib import Path

from bot.adapters.git import git
from bot.adapters.store import spend
from bot.core.run import Shipment
from bot.pipeline import flow, paperwork
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Change, Commit
from bot.render import pull, verdict


def perform(ctx: RunContext) -> Commit:
    run, proposal = ctx.run, ctx.run.proposal
    assert proposal
    tip = paperwork.proposed_commit(ctx)
    head = ctx.mirror.commit(f"{tip}^{{tree}}", [proposal.parent], pull.commit_message(run), time.time())
    options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
    git(Path(run.repo), "fetch", *options, "--", str(ctx.mirror.path), f"+{head}:refs/heads/{run.branch}")

    def commit(change: Change) -> None:
        change.run.shipment = Shipment(parent=proposal.parent, head=head, attempts=proposal.attempts)
        flow.record(change, proposal.attempts, "shipped")
        change.end("done", verdict.comment(change.run, spend.bill(change.connection, run.id)))

    return commit
