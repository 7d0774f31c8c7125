"""Deliveries as they arrive. Storing one only appends; a worker finds the repeats and makes steps of the rest."""

import time
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import sqlalchemy as sa

from bot.adapters.store import queue
from bot.adapters.store.database import Database, try_lock
from bot.adapters.store.tables import inbox, steps
from bot.core.commands import Command

STEP = "command"
BATCH = 500


class Delivery(NamedTuple):
    guid: str
    repo: str
    serial: str
    command: str
    at: float

    @classmethod
    def of(cls, guid: str, command: Command) -> "Delivery":
        text = command.model_dump_json(exclude_defaults=True)
        return cls(guid, str(command.repo), f"{command.repo}#{command.number}", text, time.time())


class Tally(NamedTuple):
    stored: int
    pending: int


def append(connection: sa.Connection, deliveries: Sequence[Delivery]) -> None:
    # Row by row, SQLite would hand the GIL back and forth for each.
    marks = ", ".join(["?" if connection.dialect.name == "sqlite" else "%s"] * len(Delivery._fields))
    for start in range(0, len(deliveries), BATCH):
        some = deliveries[start : start + BATCH]
        connection.exec_driver_sql(
            f"INSERT INTO inbox ({', '.join(Delivery._fields)}) VALUES {', '.join([f'({marks})'] * len(some))}",
            tuple(chain.from_iterable(some)),
        )


_OLDEST = inbox.select().order_by(inbox.c.id).limit(BATCH)
_ANY = sa.select(sa.exists().select_from(inbox))


def admit(database: Database) -> None:
    """One worker at a time, so that an issue's deliveries keep their order."""
    with database.read() as connection:
        if not connection.scalar(_ANY):
            return
    with database.write() as connection:
        if try_lock(connection, "inbox") and (rows := connection.execute(_OLDEST).all()):
            queue.add(connection, *map(_step, rows))
            connection.execute(inbox.delete().where(inbox.c.id.in_([row.id for row in rows])))


def _step(row: sa.Row[tuple[object, ...]]) -> dict[str, object]:
    return queue.new_step(STEP, "short", row.repo, row.command, key=row.guid, serial=row.serial)


_NEW = ~sa.exists().where(steps.c.key == inbox.c.guid)
_WAITING = sa.select(sa.func.count(inbox.c.guid.distinct())).where(_NEW)


def waiting(connection: sa.Connection) -> tuple[int, float | None]:
    """How many no worker has seen, and when the first of them came."""
    number, since = connection.execute(_WAITING.add_columns(sa.func.min(inbox.c.at))).one()
    return number, since


def tally(connection: sa.Connection) -> Tally:
    """Distinct deliveries, in one statement so that none is missed or counted twice as it is admitted."""
    admitted = sa.select(sa.func.count()).where(steps.c.kind == STEP)
    parts = (_WAITING, admitted, admitted.where(steps.c.status.in_(queue.OPEN)))
    new, stored, pending = connection.execute(sa.select(*(part.scalar_subquery() for part in parts))).one()
    return Tally(new + stored, new + pending)
