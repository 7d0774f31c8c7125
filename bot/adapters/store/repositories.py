"""The repositories that we have served, and small documents about them."""

from typing import NamedTuple

import sqlalchemy as sa

from bot.adapters.store.database import upsert
from bot.adapters.store.tables import notes, repositories


class Repository(NamedTuple):
    key: str
    name: str
    # None for a local repository, and once the App is removed.
    installation: int | None
    private: bool


def remember(connection: sa.Connection, repository: Repository) -> None:
    insert = upsert(connection, repositories).values(repository._asdict())
    connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_=repository._asdict()))


def find(connection: sa.Connection, **columns: object) -> list[Repository]:
    return [Repository(*row) for row in connection.execute(sa.select(repositories).filter_by(**columns))]


def note(connection: sa.Connection, key: str) -> str | None:
    return connection.execute(sa.select(notes.c.value).where(notes.c.key == key)).scalar()


def set_note(connection: sa.Connection, key: str, value: str) -> None:
    insert = upsert(connection, notes).values(key=key, value=value)
    connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_={"value": value}))
