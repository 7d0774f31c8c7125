"""Take a confirmed verdict's pull request out of draft."""

from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Commit, nothing


def perform(ctx: RunContext) -> Commit:
    assert ctx.run.pull
    ctx.github.pulls.mark_ready(ctx.run.pull)
    return nothing
