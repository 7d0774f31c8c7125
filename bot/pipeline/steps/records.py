"""Publish a run's files on the records branch, which shares no history with the code."""

import time

from bot.adapters.git import GitError
from bot.adapters.github import BranchMoved, changes_between
from bot.core.errors import Fault
from bot.pipeline import paperwork
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Commit, nothing
from bot.render.links import RECORDS_BRANCH, folder, on_branch


def perform(ctx: RunContext) -> Commit:
    run, github, mirror = ctx.run, ctx.github, ctx.mirror
    files = {
        f"{folder(run)}/{path}": text for path, text in paperwork.kept(ctx).items() if on_branch(run, path)
    }
    head = github.branches.head(RECORDS_BRANCH)
    tip = mirror.edit(head and ctx.fetch(head), files)
    if not files or (head and mirror.tree(tip) == mirror.tree(head)):
        return nothing
    message = f"Record run {run.key} of issue {run.issue} [skip ci]"
    commit = mirror.commit(mirror.tree(tip), [head] if head else [], message, time.time())
    try:
        # A push takes none of the API's allowance of writes.
        mirror.push(
            github.info().clone_url, commit, RECORDS_BRANCH, expected=head, token=github.git_token(write=True)
        )
    except GitError:
        # A rule may ask for signed commits, which only the API makes.
        before = head or mirror.edit(None, {})
        try:
            github.branches.commit(RECORDS_BRANCH, head, changes_between(mirror, before, tip), message)
        except BranchMoved as error:
            raise Fault("another run wrote its records first") from error
    return nothing
