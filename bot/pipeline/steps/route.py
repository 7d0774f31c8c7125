"""Write the unit's brief, and choose the arms that will attempt it."""

from bot.adapters import agents
from bot.core.routing import Route
from bot.pipeline import flow
from bot.pipeline.briefing import brief
from bot.pipeline.context import RunContext
from bot.pipeline.routing import choose_route
from bot.pipeline.transaction import Change, Commit


def perform(ctx: RunContext) -> Commit:
    run, work, rules = ctx.run, ctx.run.work, ctx.run.pinned
    ctx.baseline(ctx.base_of(work))
    text = brief(ctx)
    if work.only_arms:
        why = "it wrote the pull request" if work.fix else "a maintainer asked"
        chosen = Route([work.only_arms], f"Running {', '.join(work.only_arms)}, because {why}.")
    else:
        chosen = choose_route(ctx.database, run, work.unit.type, work.position)
    racing = [rules.arm(name) for name in chosen.stages[0]]
    agents.warm([(arm, rules.model_of(arm)) for arm in racing], text, ctx.meter())

    def commit(change: Change) -> None:
        change.run.work.stages, change.run.work.route_reason = list(chosen.stages), chosen.reason
        change.keep(f"brief/{len(run.works)}", text.encode())
        change.log(chosen.reason)
        flow.next_stage(change)

    return commit
