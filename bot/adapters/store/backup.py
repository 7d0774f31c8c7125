"""A backup is a SQLite database, so a restore and a move to PostgreSQL are the same copy of every table."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from bot.adapters.store.database import Database
from bot.adapters.store.tables import metadata
from bot.core.errors import BadInput

BATCH = 100


def write(database: Database, file: Path) -> int:
    """Returns the number of rows. The file appears whole or not at all."""
    if file.exists():
        raise BadInput(f"{file}: exists already")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            with _migrated(Path(folder, "mab.db")) as draft:
                rows = _copy(database, draft)
                with draft.read() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=DELETE")
            Path(folder, "mab.db").rename(file)
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}") from error
    return rows


def restore(file: Path, database: Database) -> int:
    """Returns the number of rows. An older release's backup is migrated in a copy."""
    if not file.is_file():
        raise BadInput(f"{file}: no such file")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "mab.db")
        try:
            with (
                closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as original,
                closing(sqlite3.connect(scratch)) as copy,
            ):
                original.backup(copy)
                copy.execute("SELECT version_num FROM alembic_version")
                if (state := copy.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                    raise sqlite3.DatabaseError(state)
        except sqlite3.Error as error:
            raise BadInput(f"{file}: not a whole backup of mab-bot ({error})") from error
        with _migrated(scratch) as source:
            database.migrate()
            return _copy(source, database)


@contextmanager
def _migrated(file: Path) -> Iterator[Database]:
    database = Database(sa.URL.create("sqlite", database=str(file)))
    try:
        database.migrate()
        yield database
    finally:
        database.engine.dispose()


def _copy(source: Database, target: Database) -> int:
    copied = 0
    with source.read() as reading, target.write() as writing:
        # One snapshot of all the tables, while the App goes on.
        snapshot = "BEGIN" if source.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        reading.exec_driver_sql(snapshot)
        for table in metadata.sorted_tables:
            if writing.scalar(sa.select(sa.exists().select_from(table))):
                raise BadInput(f"the database is not empty: it has {table.name}. Restore into a new one.")
            for rows in reading.execute(table.select().execution_options(yield_per=BATCH)).partitions():
                values = [row._asdict() for row in rows]
                writing.execute(
                    table.insert(), values if target.is_sqlite else list(map(_without_nul, values))
                )
                copied += len(rows)
            if table.autoincrement_column is not None:
                _continue_ids(reading, writing, table, table.autoincrement_column)
    return copied


def _without_nul(row: dict[str, object]) -> dict[str, object]:
    """SQLite keeps it in text, and PostgreSQL refuses it."""
    return {name: value.replace("\0", "") if isinstance(value, str) else value for name, value in row.items()}


def _continue_ids(
    reading: sa.Connection, writing: sa.Connection, table: sa.Table, ids: sa.Column[int]
) -> None:
    """A finished step is deleted, but its id lives on as an attempt's, and must not be given out again."""
    counters = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))
    sequence = sa.func.pg_get_serial_sequence(table.name, ids.name)
    if reading.dialect.name == "sqlite":
        issued = reading.scalar(sa.select(counters.c.seq).where(counters.c.name == table.name))
    else:
        issued = reading.scalar(sa.select(sa.func.pg_sequence_last_value(sequence)))
    if not (last := max(issued or 0, reading.scalar(sa.select(sa.func.max(ids))) or 0)):
        return
    if writing.dialect.name == "sqlite":
        writing.execute(counters.delete().where(counters.c.name == table.name))
        writing.execute(counters.insert().values(name=table.name, seq=last))
    else:
        writing.execute(sa.select(sa.func.setval(sequence, last)))
