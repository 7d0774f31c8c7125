"""Keep an approved roadmap current: file its issues, and start each feature once its needs have merged."""

import prompts
from bot.adapters.github import Gone
from bot.adapters.store import runs
from bot.core.commands import LABEL
from bot.core.formats.roadmap import read_roadmap
from bot.core.roadmap import Feature, FeatureState
from bot.core.run import Request
from bot.pipeline import paperwork
from bot.pipeline.context import RunContext
from bot.pipeline.intake.starting import start_run
from bot.pipeline.transaction import Change, Commit, nothing
from bot.render import asks
from bot.render.text import clip, plain


def perform(ctx: RunContext) -> Commit:
    run, roadmap, redact = ctx.run, ctx.run.roadmap, ctx.services.redact
    if run.state != "tracking" or roadmap is None:
        return nothing
    for feature in roadmap.ranked():
        if feature.issue is None:
            title, body = clip(plain(redact(feature.title)), 200), redact(asks.feature(run, feature))
            issue = ctx.github.issues.create_once(f"{run.key}:feature:{feature.number}", title, body)
            roadmap = roadmap.with_feature(feature.number, "waiting", issue.number)
        else:
            roadmap = roadmap.with_feature(feature.number, _state_of(ctx, feature))
    starting = roadmap.ready()
    for feature in starting:
        assert feature.issue
        ctx.github.labels.add(feature.issue, LABEL)
        roadmap = roadmap.with_feature(feature.number, "started")
    current, info = roadmap, ctx.github.info()
    requests = {each.number: _request_for(ctx, each) for each in starting}

    def commit(change: Change) -> None:
        if change.run.state != "tracking":
            return
        change.run.roadmap = current
        for feature in starting:
            assert feature.issue
            # The feature is built as it was approved, whatever its issue says by now.
            request = Request(title=feature.title, asked_by=run.request.asked_by, roadmap_run=run.id)
            start_run(change.transaction, info, feature.issue, request, requests[feature.number])
        change.file_records(paperwork.roadmap(change.run))
        change.aside("records")
        change.announce()
        if not any(each.state == "started" for each in current.features):
            change.end("done", asks.roadmap_done(change.run))

    return commit


def _request_for(ctx: RunContext, feature: Feature) -> str:
    """A model's description stands alone, as after a revision. A person's table leans on the text around it."""
    written = ctx.artifact("request.md").decode()
    table = None if ctx.run.guidance else read_roadmap(written, "the issue")
    if table is None or len(table.features) < 2:
        return feature.description
    return prompts.render("feature", feature=feature, roadmap=written)


def _state_of(ctx: RunContext, feature: Feature) -> FeatureState:
    assert feature.issue
    with ctx.database.read() as connection:
        latest = runs.find(connection, repo=ctx.run.repo, issue=feature.issue)
    if latest and latest.state in ("merged", "reverted"):
        return "merged" if latest.state == "merged" else "closed"
    try:
        issue = ctx.github.issues.get(feature.issue)
    except Gone:
        return "closed"
    if issue.state == "closed":
        return "merged" if issue.state_reason == "completed" else "closed"
    has_run = latest is not None and not latest.request.research_only
    return "started" if has_run or feature.state == "started" else "waiting"
