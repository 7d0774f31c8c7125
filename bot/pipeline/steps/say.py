"""Post one comment, once."""

from bot.pipeline.context import Context
from bot.pipeline.transaction import JobCommit, nothing
from bot.render.messages import signed


def perform(ctx: Context, number: int, marker: str, text: str, thread: int | None) -> JobCommit:
    if thread:
        ctx.github.pulls.reply_once(number, thread, marker, ctx.services.redact(text))
    else:
        body = signed(ctx.services.redact(text), ctx.settings.public_url, ctx.step.run)
        ctx.github.comments.post_once(number, marker, body)
    return nothing
