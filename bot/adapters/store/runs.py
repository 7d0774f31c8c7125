"""Runs, their artifacts and their timelines."""

import time
import zlib

import sqlalchemy as sa

from bot.adapters.store.database import upsert
from bot.adapters.store.tables import artifacts, events, runs
from bot.core.run import Run


def _columns(run: Run) -> dict[str, object]:
    document = run.model_dump_json(exclude={"id"})
    return {"live": run.live or None, "pull": run.pull, "state": run.state, "document": document}


def _first(connection: sa.Connection, query: sa.Select[int, str]) -> Run | None:
    row = connection.execute(query.limit(1)).first()
    return Run.model_validate_json(row.document).model_copy(update={"id": row.id}) if row else None


_RUNS = sa.select(runs.c.id, runs.c.document).order_by(runs.c.id.desc())


def create(connection: sa.Connection, run: Run) -> int | None:
    """None if the issue has a live run already."""
    now = time.time()
    fixed = {"repo": run.repo, "issue": run.issue, "title": run.request.title.replace("\0", "")}
    insert = upsert(connection, runs).values(**fixed, created_at=now, updated_at=now, **_columns(run))
    return connection.execute(insert.on_conflict_do_nothing().returning(runs.c.id)).scalar()


def find(connection: sa.Connection, **columns: object) -> Run | None:
    """The latest run with these column values."""
    return _first(connection, _RUNS.filter_by(**columns))


def get(connection: sa.Connection, run_id: int, *, lock: bool = False) -> Run:
    query = _RUNS.where(runs.c.id == run_id)
    run = _first(connection, query.with_for_update() if lock else query)
    if run is None:
        raise LookupError(f"there is no run {run_id}")
    return run


def save(connection: sa.Connection, run: Run, *, moved: bool) -> None:
    clock = {"updated_at": time.time()} if moved else {}
    connection.execute(runs.update().where(runs.c.id == run.id).values(**_columns(run), **clock))


def ids(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[int]:
    return list(connection.scalars(sa.select(runs.c.id).where(*conditions).order_by(runs.c.id)))


def count_by_state(connection: sa.Connection) -> dict[str, int]:
    query = sa.select(runs.c.state, sa.func.count()).group_by(runs.c.state)
    return {state: number for state, number in connection.execute(query)}  # noqa: C416


def put_artifact(connection: sa.Connection, run_id: int, name: str, content: bytes) -> None:
    packed = zlib.compress(content, 1)
    insert = upsert(connection, artifacts).values(run=run_id, name=name, content=packed)
    connection.execute(insert.on_conflict_do_update(index_elements=["run", "name"], set_={"content": packed}))


def artifact(connection: sa.Connection, run_id: int, name: str) -> bytes | None:
    packed = connection.scalar(sa.select(artifacts.c.content).filter_by(run=run_id, name=name))
    return None if packed is None else zlib.decompress(packed)


def artifacts_under(connection: sa.Connection, run_id: int, prefix: str) -> dict[str, bytes]:
    query = sa.select(artifacts).where(artifacts.c.run == run_id, artifacts.c.name.startswith(prefix))
    return {row.name.removeprefix(prefix): zlib.decompress(row.content) for row in connection.execute(query)}


def add_event(connection: sa.Connection, run_id: int, text: str) -> None:
    connection.execute(events.insert().values(run=run_id, at=time.time(), text=text.replace("\0", "")))


def timeline(connection: sa.Connection, run_id: int) -> list[tuple[float, str]]:
    query = sa.select(events.c.at, events.c.text).where(events.c.run == run_id).order_by(events.c.id)
    return [(at, text) for at, text in connection.execute(query)]
