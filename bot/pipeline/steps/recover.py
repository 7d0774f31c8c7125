"""Fetch the deliveries that never reached us. With no public address, that is all of them."""

import json
import logging
from contextlib import suppress
from itertools import takewhile

from bot.adapters.github import NotFound
from bot.adapters.store import inbox, repositories
from bot.pipeline.context import Context
from bot.pipeline.transaction import JobCommit, Transaction
from handlers import HANDLERS, command_for

NOTE = "recovery"
# A delivery can take minutes to appear in the list, so a newer one can be listed first.
OVERLAP_SECONDS = 600
MAX_FETCHED = 200
log = logging.getLogger(__name__)


def perform(ctx: Context) -> JobCommit:
    app = ctx.services.github
    with ctx.database.read() as connection:
        newest, seen = json.loads(repositories.note(connection, NOTE) or "[0, []]")
    listed = []
    with suppress(NotFound):
        listed = list(
            takewhile(lambda each: each.delivered_at.timestamp() > newest - OVERLAP_SECONDS, app.deliveries())
        )
    settled = {*seen, *(each.guid for each in listed if 200 <= each.status_code < 300)}
    rows, looked_at, fetched = [], [], 0
    for delivery in reversed(listed):
        if delivery.guid not in settled and delivery.event in HANDLERS:
            if fetched == MAX_FETCHED:
                break
            fetched += 1
            try:
                command = command_for(delivery.event, json.dumps(app.delivery(delivery.id).payload).encode())
            except (ValueError, NotFound) as error:
                log.warning("skipped delivery %s: %s", delivery.guid, error)
                continue
            rows += [inbox.Delivery.of(delivery.guid, command)] if command else []
        looked_at.append((delivery.delivered_at.timestamp(), delivery.guid))

    def commit(transaction: Transaction) -> None:
        inbox.append(transaction.connection, rows)
        if looked_at:
            reached = max(at for at, _ in looked_at)
            recent = [guid for at, guid in looked_at if at > reached - OVERLAP_SECONDS]
            repositories.set_note(transaction.connection, NOTE, json.dumps([reached, recent]))

    return commit
