"""Bring the status comment and the labels up to date. They show the state, and never hold it."""

from bot.adapters.store import runs
from bot.core.states import LABELS, label_for
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Change, Commit
from bot.render import status
from bot.render.messages import signed


def perform(ctx: RunContext) -> Commit:
    run, github = ctx.run, ctx.github
    assert run.issue
    text = signed(ctx.services.redact(status.comment(run)), ctx.settings.public_url, run.id)
    comment = github.comments.upsert(run.issue, f"{run.key}:status", text, run.status_comment)
    _show_label(ctx, run.issue)

    def commit(change: Change) -> None:
        change.run.status_comment = comment.id

    return commit


def _show_label(ctx: RunContext, issue: int) -> None:
    """The labels are those of the issue's latest run, whichever run has changed."""
    with ctx.database.read() as connection:
        wanted = label_for((runs.find(connection, repo=ctx.run.repo, issue=issue) or ctx.run).state)
    shown = [label.name for label in ctx.github.issues.get(issue).labels if label.name in LABELS]
    for label in shown:
        if label != wanted:
            ctx.github.labels.remove(issue, label)
    if wanted and wanted not in shown:
        ctx.github.labels.add(issue, wanted)
