"""Tell the operator's Apprise services."""

import apprise

from bot.core.errors import Refused
from bot.pipeline.context import Context
from bot.pipeline.transaction import JobCommit, nothing


def perform(ctx: Context, text: str) -> JobCommit:
    services = apprise.Apprise()
    services.add(ctx.settings.notify.get_secret_value() if ctx.settings.notify else "")
    # Not retried: a notification has no marker, so the services that took it would get it twice.
    if not services.notify(
        title="mab-bot", body=ctx.services.redact(text), body_format=apprise.NotifyFormat.TEXT
    ):
        raise Refused("a notification through MAB_NOTIFY was not delivered")
    return nothing
