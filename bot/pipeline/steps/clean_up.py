"""Remove our branch once its pull request has ended, unless someone else's work would go with it."""

from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Commit, nothing


def perform(ctx: RunContext) -> Commit:
    run, shipment = ctx.run, ctx.run.shipment
    assert shipment and shipment.pull
    pull = ctx.github.pulls.get(shipment.pull)
    if pull.merged:
        ctx.github.branches.delete(run.branch, pull.head.sha)
    elif pull.state == "closed" and not shipment.shared:
        ctx.github.branches.delete(run.branch, shipment.head)
    return nothing
