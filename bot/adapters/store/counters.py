"""Totals with caps that hold across workers."""

import time

import sqlalchemy as sa

from bot.adapters.store.database import upsert
from bot.adapters.store.tables import counters


def add(connection: sa.Connection, key: str, amount: float, expires: float | None = None) -> float:
    """Return the new total. The row stays locked, so rolling back is how a caller refuses."""
    insert = upsert(connection, counters).values(key=key, value=amount, expires=expires)
    statement = insert.on_conflict_do_update(
        index_elements=["key"], set_={"value": counters.c.value + amount}
    )
    return float(connection.execute(statement.returning(counters.c.value)).scalar_one())


def total(connection: sa.Connection, key: str) -> float:
    return connection.scalar(sa.select(counters.c.value).where(counters.c.key == key)) or 0.0


def tick(connection: sa.Connection, key: str, seconds: int) -> tuple[float, float]:
    """Count one more in the current window. Returns the count, and the seconds until the window ends."""
    now = time.time()
    end = (now // seconds + 1) * seconds
    return add(connection, f"{key}:{seconds}:{end:.0f}", 1, expires=end), end - now


def drop_expired(connection: sa.Connection) -> None:
    connection.execute(counters.delete().where(counters.c.expires < time.time()))
