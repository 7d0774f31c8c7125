"""File an issue for each item that the research put off."""

from dataclasses import replace

from bot.pipeline import paperwork
from bot.pipeline.context import RunContext
from bot.pipeline.transaction import Change, Commit
from bot.render import asks
from bot.render.text import clip, plain


def perform(ctx: RunContext) -> Commit:
    run, redact = ctx.run, ctx.services.redact
    filed = {}
    for item in run.findings.deferred_items:
        title = clip(plain(redact(item.title)), 200)
        # The marker leaves the run out, so that a retry of the issue files nothing twice.
        marker = f"deferred:{run.issue}:{title.lower()}"
        filed[item.title] = ctx.github.issues.create_once(
            marker, title, redact(asks.deferred(run, item))
        ).number

    def commit(change: Change) -> None:
        if research := change.run.research:
            items = [replace(each, issue=filed.get(each.title)) for each in research.deferred_items]
            change.run.research = replace(research, deferred_items=items)
            change.file_records(paperwork.research(change.run))

    return commit
