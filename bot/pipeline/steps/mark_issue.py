"""Label the issue of a run that a command started. Plain replies reach us only from labelled issues."""

from bot.core.commands import LABEL
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Commit, nothing


def perform(ctx: RunContext) -> Commit:
    assert ctx.run.issue
    ctx.github.labels.add(ctx.run.issue, LABEL)
    return nothing
