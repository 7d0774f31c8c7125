"""What is dropped with age. Runs, their verdicts and patches, spend and outcomes are kept for good."""

import time

import sqlalchemy as sa

from bot.adapters.store import counters
from bot.adapters.store.database import Database
from bot.adapters.store.tables import artifacts, runs, steps

# GitHub delivers again for three days, and Enterprise Server for seven.
DELIVERY_SECONDS = 8 * 86_400
BULKY = ("transcript/", "live/", "memo/", "brief/", "screenshots")
BATCH = 500


def drop_old(database: Database, ended_before: float) -> None:
    ended = sa.select(runs.c.id).where(runs.c.live.is_(None), runs.c.updated_at < ended_before)
    bulky = sa.or_(*(artifacts.c.name.startswith(prefix) for prefix in BULKY))
    repeats_over = (steps.c.status == "done") & (steps.c.due < time.time() - DELIVERY_SECONDS)
    parked = (steps.c.status == "held") & (steps.c.due < ended_before)
    _drop(database, artifacts, artifacts.c.run.in_(ended) & bulky)
    _drop(database, steps, repeats_over | (parked & (steps.c.run.is_(None) | steps.c.run.in_(ended))))
    with database.write() as connection:
        counters.drop_expired(connection)


def _drop(database: Database, table: sa.Table, old: sa.ColumnElement[bool]) -> None:
    """In batches, since SQLite's one writer also has deliveries to store."""
    key = list(table.primary_key)
    with database.read() as connection:
        rows = [row._asdict() for row in connection.execute(sa.select(*key).where(old))]
    delete = table.delete().where(*(column == sa.bindparam(column.name) for column in key))
    for start in range(0, len(rows), BATCH):
        with database.write() as connection:
            connection.execute(delete, rows[start : start + BATCH])
