"""Steps under leases. A step is claimed, renewed while it runs, and finished only by its lease holder."""

import secrets
import time
from collections.abc import Collection, Mapping
from contextvars import ContextVar
from typing import Literal, NamedTuple

import sqlalchemy as sa

from bot.adapters.store.database import Database, try_lock, upsert
from bot.adapters.store.tables import steps
from bot.core.errors import Cancelled

# `mab run` keeps its steps in a lane of its own, which no worker serves.
Lane = Literal["short", "long", "attempt", "lessons", "local"]
OPEN = ("ready", "running")


class Step(NamedTuple):
    id: int
    kind: str
    repo: str
    run: int | None
    payload: str
    lane: Lane
    serial: str | None
    lease: str
    tries: int

    @property
    def is_work(self) -> bool:
        """Its run cannot go on without it."""
        return self.run is not None and self.serial is None


in_hand: ContextVar[Step | None] = ContextVar("in_hand", default=None)


def new_step(
    kind: str,
    lane: Lane,
    repo: str,
    payload: str,
    *,
    run: int | None = None,
    key: str | None = None,
    serial: str | None = None,
    delay: float = 0,
    held: bool = False,
) -> dict[str, object]:
    what = {"kind": kind, "lane": lane, "repo": repo, "payload": payload, "run": run}
    when = {"status": "held" if held else "ready", "due": time.time() + delay, "tries": 0}
    return {**what, **when, "key": key, "serial": serial}


def add(connection: sa.Connection, *rows: Mapping[str, object]) -> None:
    """A step whose key is known already is left out."""
    connection.execute(upsert(connection, steps).on_conflict_do_nothing(index_elements=["key"]), rows)


_OTHER = steps.alias("other")
_SAME_SERIAL = sa.exists().where(_OTHER.c.serial == steps.c.serial)
_ITS_TURN = sa.and_(
    ~_SAME_SERIAL.where(_OTHER.c.status == "ready", _OTHER.c.id < steps.c.id),
    ~_SAME_SERIAL.where(_OTHER.c.status == "running"),
)
_DUE = (steps.c.status == "ready") & (steps.c.due <= sa.bindparam("now"))
_OF_ANY_REPO = (
    sa.select(steps.c.id, steps.c.serial)
    .where(_DUE, steps.c.lane == sa.bindparam("lane"), _ITS_TURN)
    .order_by(steps.c.repo, steps.c.id)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_OF_NEXT_REPO = _OF_ANY_REPO.where(steps.c.repo > sa.bindparam("after"))
_OF_RUN = _OF_ANY_REPO.where(steps.c.run == sa.bindparam("run"))
_TAKE = (
    steps.update()
    .where(steps.c.id == sa.bindparam("step"), _DUE, _ITS_TURN)
    .values(status="running", lease=sa.bindparam("token"), due=sa.bindparam("until"), tries=steps.c.tries + 1)
    .returning(*(steps.c[name] for name in Step._fields))
)


def claim(
    database: Database, lane: Lane, seconds: float, after_repo: str = "", run: int | None = None
) -> Step | None:
    """Repositories take turns, so that a busy one cannot starve the others."""
    queries = [_OF_RUN] if run else [_OF_NEXT_REPO, _OF_ANY_REPO] if after_repo else [_OF_ANY_REPO]
    while True:
        values = {"lane": lane, "now": time.time(), "after": after_repo, "run": run}
        # SQLite has one writer, so an idle worker only reads. PostgreSQL's row lock needs the write's guard.
        with database.read() if database.is_sqlite else database.write() as connection:
            due = next(filter(None, (connection.execute(query, values).first() for query in queries)), None)
            if due is None:
                return None
            if not database.is_sqlite:
                return _take(connection, due.id, seconds) if _lock_serial(connection, due.serial) else None
        with database.write() as connection:
            if step := _take(connection, due.id, seconds):
                return step


def _lock_serial(connection: sa.Connection, serial: str | None) -> bool:
    """Ids are not committed in order, so two workers can each see another step as its serial's first."""
    return serial is None or try_lock(connection, serial)


def _take(connection: sa.Connection, step: int, seconds: float) -> Step | None:
    now = time.time()
    values = {"step": step, "now": now, "token": secrets.token_hex(12), "until": now + seconds}
    row = connection.execute(_TAKE, values).first()
    return Step(*row) if row else None


def _update_unlocked(connection: sa.Connection, which: sa.ColumnElement[bool], **values: object) -> None:
    """A locked step is being finished or cancelled. Waiting for it, with others in hand, could deadlock."""
    free = sa.select(steps.c.id).where(which).with_for_update(skip_locked=True).correlate(None)
    connection.execute(steps.update().where(steps.c.id.in_(free)).values(**values))


def renew(connection: sa.Connection, held: Collection[Step], seconds: float) -> set[str]:
    """Returns the leases that still hold. One that ran out, but that nobody took over, is good again."""
    ours = steps.c.id.in_([step.id for step in held]) & steps.c.lease.in_([step.lease for step in held])
    _update_unlocked(connection, ours, status="running", due=time.time() + seconds)
    return set(connection.scalars(sa.select(steps.c.lease).where(ours)))


def sweep(database: Database) -> None:
    """Offer again the steps of workers that have stopped renewing."""
    lapsed = (steps.c.status == "running") & (steps.c.due < time.time())
    with database.read() as connection:
        if not connection.scalar(sa.select(sa.exists().where(lapsed))):
            return
    with database.write() as connection:
        _update_unlocked(connection, lapsed, status="ready")


def fence(connection: sa.Connection, seconds: float) -> None:
    """Stop this thread's step if it has lost its lease, as a worker's steps do while it is paused."""
    step = in_hand.get()
    if step and not renew(connection, [step], seconds):
        raise Cancelled


def _release(connection: sa.Connection, step: Step, **values: object) -> bool:
    ours = (steps.c.id == step.id) & (steps.c.lease == step.lease)
    return connection.execute(steps.update().where(ours).values(lease=None, **values)).rowcount == 1


def finish(connection: sa.Connection, step: Step) -> bool:
    """False if the lease is lost. Only the key stays, to recognise a repeat."""
    held = _release(connection, step, status="done", payload="", serial=None, due=time.time())
    if held:
        connection.execute(steps.delete().where(steps.c.id == step.id, steps.c.key.is_(None)))
    return held


def postpone(
    connection: sa.Connection, step: Step, seconds: float, error: str | None, *, count: bool
) -> bool:
    tries = step.tries if count else step.tries - 1
    return _release(connection, step, status="ready", due=time.time() + seconds, tries=tries, error=error)


def hold(connection: sa.Connection, step: Step, error: str) -> bool:
    return _release(connection, step, status="held", due=time.time(), error=error)


def resume(connection: sa.Connection, run: int) -> int:
    held = steps.update().where(steps.c.run == run, steps.c.status == "held")
    return connection.execute(held.values(status="ready", due=time.time(), tries=0, error=None)).rowcount


def drop_work(connection: sa.Connection, run: int) -> None:
    """A running step loses its lease, which stops it. Messages, which have a serial, still go out."""
    connection.execute(steps.delete().where(steps.c.run == run, steps.c.serial.is_(None)))


def drop_unstarted(connection: sa.Connection, run: int, kind: str) -> None:
    connection.execute(steps.delete().filter_by(run=run, kind=kind, status="ready"))


def count(connection: sa.Connection, statuses: Collection[str] = (), **columns: object) -> int:
    query = sa.select(sa.func.count()).select_from(steps).filter_by(**columns)
    return connection.scalar(query.where(steps.c.status.in_(statuses)) if statuses else query) or 0


def parked(connection: sa.Connection) -> list[tuple[str, int | None, str]]:
    """The kind, run and error of the latest steps that gave up."""
    query = sa.select(steps.c.kind, steps.c.run, steps.c.error).where(
        steps.c.status == "held", steps.c.error.is_not(None)
    )
    return [
        (kind, run, error)
        for kind, run, error in connection.execute(query.order_by(steps.c.id.desc()).limit(20))
    ]


def backlog(connection: sa.Connection) -> dict[tuple[str, str], tuple[int, float]]:
    """For each lane and status but done: how many steps there are, and the earliest `due`."""
    query = sa.select(steps.c.lane, steps.c.status, sa.func.count(), sa.func.min(steps.c.due))
    query = query.where(steps.c.status.in_((*OPEN, "held"))).group_by(steps.c.lane, steps.c.status)
    return {(lane, status): (number, due) for lane, status, number, due in connection.execute(query)}
