"""Freeze the rules and the thread, and see how the base's own tests stand, before any spend."""

import base64
import json
from datetime import datetime

from bot.core.errors import BadInput
from bot.core.markdown import image_addresses, visible_text
from bot.core.run import Rules
from bot.pipeline import flow, lessons
from bot.pipeline.context import RunContext
from bot.pipeline.rules import check_means, config_on_github, read_rules
from bot.pipeline.transaction import Change, Commit

MAX_THREAD_CHARACTERS = 60_000


def perform(ctx: RunContext) -> Commit:
    run = ctx.run
    # `mab run` has read its rules already, to show a mistake in them at once.
    rules = run.rules = run.rules or _rules_on_github(ctx)
    check_means(rules, needs_model=not run.supplied)
    lessons.freeze(ctx)
    thread = _thread(ctx) if run.issue else []
    baseline = ctx.baseline(ctx.fetch(rules.commit))
    if baseline.problems:
        raise BadInput("\n".join(baseline.problems))

    def commit(change: Change) -> None:
        change.run.rules, change.run.request.thread, change.run.baseline = rules, thread, baseline.summary()
        change.log(f"Pinned {rules.branch} at {rules.commit[:10]}. {baseline.summary()}")
        if run.supplied:
            flow.specify(change)
        else:
            change.enter("designing")
            change.then("design")

    return commit


def _rules_on_github(ctx: RunContext) -> Rules:
    branch, commit = ctx.default_head()
    return read_rules(ctx.mirror, branch, commit, config_on_github(ctx, commit), ctx.settings)


def _thread(ctx: RunContext) -> list[str]:
    """The comments as they stood at the label. One that was edited since is no longer known, so it is left out."""
    run, request = ctx.run, ctx.run.request
    assert run.issue
    comments = ctx.github.comments.on(run.issue)[: request.comments] if request.comments else []
    asked = datetime.fromisoformat(request.at) if request.at else None
    comments = [
        each for each in comments if each.user.type != "Bot" and not (asked and each.updated_at > asked)
    ]
    original = "\n\n".join([ctx.artifact("request.md").decode(), *(each.body for each in comments)])
    if any(image_addresses(original)):
        images = ctx.github.issues.screenshots(run.issue, original)
        ctx.keep(
            "screenshots",
            json.dumps([[base64.b64encode(i.content).decode(), i.media_type] for i in images]).encode(),
        )
    thread: list[str] = []
    room = MAX_THREAD_CHARACTERS
    for comment in reversed(comments):
        text = f"{comment.user.login}: {visible_text(comment.body)}"
        if len(text) <= room:
            thread.append(text)
            room -= len(text)
    left_out = len(comments) - len(thread)
    return [*([f"({left_out} comments are left out for length.)"] if left_out else []), *reversed(thread)]
