"""The append-only record that the bandit learns from, and the community figures kept apart from it."""

import time
from collections.abc import Sequence

import sqlalchemy as sa

from bot.adapters.store import repositories
from bot.adapters.store.database import upsert
from bot.adapters.store.tables import outcomes
from bot.core.routing import (
    POOL_WINDOW,
    REPOSITORY_WINDOW,
    Evidence,
    Outcome,
    Score,
    fold,
    read_perf,
    write_perf,
)

EVERY_REPOSITORY = ""
_NEWEST = sa.select(*(outcomes.c[name] for name in Outcome._fields)).order_by(outcomes.c.id.desc())


def append(connection: sa.Connection, rows: Sequence[Outcome]) -> None:
    """A fact that is on record already counts once."""
    if rows:
        connection.execute(
            upsert(connection, outcomes).on_conflict_do_nothing(), [row._asdict() for row in rows]
        )


def recent(
    connection: sa.Connection, repo: str | None, limit: int | None = REPOSITORY_WINDOW
) -> list[Outcome]:
    query = _NEWEST if repo is None else _NEWEST.where(outcomes.c.repository == repo)
    return [Outcome(*row) for row in connection.execute(query.limit(limit))]


def set_community(connection: sa.Connection, repo: str, scores: Sequence[Score]) -> None:
    """Replaces the last figures, so that reading the same file again changes nothing."""
    repositories.set_note(connection, f"community:{repo}", write_perf(scores))


def community(connection: sa.Connection, repo: str) -> Sequence[Score]:
    for key in (repo, EVERY_REPOSITORY):
        if text := repositories.note(connection, f"community:{key}"):
            return read_perf(text, "the stored community figures")
    return []


def evidence(connection: sa.Connection, repo: str) -> Evidence:
    # Filtering in SQL would walk the whole table when one repository has nearly every row.
    pool = [row for row in recent(connection, None, REPOSITORY_WINDOW) if row.repository != repo]
    return fold(recent(connection, repo), pool[:POOL_WINDOW], community(connection, repo), now=time.time())
