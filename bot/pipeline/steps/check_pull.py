"""Look whether our pull request has ended without word of it reaching us."""

from bot.pipeline import flow
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Commit, nothing


def perform(ctx: RunContext) -> Commit:
    assert ctx.run.pull
    pull = ctx.github.pulls.get(ctx.run.pull)
    return nothing if pull.state == "open" else lambda change: flow.pull_closed(change, merged=pull.merged)
