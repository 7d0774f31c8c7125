"""Connections and transactions, alike on SQLite and PostgreSQL."""

import fcntl
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from bot.core.errors import BadInput, Fault

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

REVISION = "0001"
PATIENCE_SECONDS = 600
# Without these, a server that vanishes without a word holds a thread for hours.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": 5, "keepalives_idle": 5, "keepalives_interval": 2, "tcp_user_timeout": 10_000,
}  # fmt: skip
# PostgreSQL's code for a write to a standby, which a failover can leave us talking to.
_READ_ONLY = "25006"
T = TypeVar("T")
log = logging.getLogger(__name__)


class DatabaseDown(Fault):
    """The database cannot be reached or written just now."""


def _prepare_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None
    # A 202 promises that the delivery is on disk, so commits are synced in full.
    connection.execute("PRAGMA synchronous=FULL")
    # Otherwise each insert of many rows makes a temporary file.
    connection.execute("PRAGMA temp_store=MEMORY")
    # A checkpoint holds up the commit that sets it off, so they are rare.
    connection.execute("PRAGMA wal_autocheckpoint=10000")


class Database:
    def __init__(self, url: str | sa.URL) -> None:
        try:
            address = sa.make_url(url)
            if address.drivername in ("postgres", "postgresql"):
                address = address.set(drivername="postgresql+psycopg")
            self.is_sqlite = address.get_backend_name() == "sqlite"
            on_disk = self.is_sqlite and address.database != ":memory:"
            self.file = Path(address.database) if on_disk and address.database else None
            if not self.file and address.drivername != "postgresql+psycopg":
                raise ValueError(address.drivername)
            self.engine = sa.create_engine(
                address,
                connect_args={"timeout": 30} if self.is_sqlite else _POSTGRES_TIMEOUTS,
                pool_pre_ping=not self.is_sqlite,
                pool_size=10,
                max_overflow=20,
                pool_use_lifo=True,
                hide_parameters=True,
            )
        except (sa.exc.ArgumentError, ValueError, TypeError) as error:
            raise BadInput(
                "MAB_DATABASE_URL: expected sqlite:///FILE or postgresql://USER@HOST/NAME"
            ) from error
        except ImportError as error:
            raise BadInput(f'MAB_DATABASE_URL: {error}. Run: pip install ".[scale]"') from error
        # SQLite makes a second writer sleep and try again; a lock hands over at once.
        self._writer: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _prepare_sqlite)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.TimeoutError as error:
            raise DatabaseDown("the database is unavailable: every connection is in use") from error
        except sa.exc.DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) == _READ_ONLY:
                self.engine.dispose()
            elif not (isinstance(error, sa.exc.OperationalError) or error.connection_invalidated):
                raise
            raise DatabaseDown(f"the database is unavailable: {error.orig}") from error

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with self._writer, self.read() as connection, connection.begin():
            # A paused worker must not keep its row locks for ever.
            guard = "SET LOCAL idle_in_transaction_session_timeout = '10s'"
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else guard)
            yield connection

    def persist(self, work: Callable[[sa.Connection], T]) -> T:
        """A write that waits out a restart or a deadlock, for what cost money. `work` may run again."""
        began, warned = time.monotonic(), False
        while True:
            try:
                with self.write() as connection:
                    return work(connection)
            except DatabaseDown as error:
                if time.monotonic() - began > PATIENCE_SECONDS:
                    raise
                if not warned:
                    log.warning("waiting, since %s", error)
                warned = True
                time.sleep(0.5)

    def revision(self) -> str | None:
        with self.read() as connection:
            if not sa.inspect(connection).has_table("alembic_version"):
                return None
            return connection.execute(sa.text("SELECT version_num FROM alembic_version")).scalar()

    def migrate(self) -> None:
        with self._alone():
            if self.revision() == REVISION:
                return
            from alembic import command, config, util

            with self.write() as connection:
                if not self.is_sqlite:
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext("migrate"))))
                options = config.Config(attributes={"connection": connection})
                options.set_main_option("script_location", "bot.adapters.store:migrations")
                try:
                    command.upgrade(options, "head")
                except util.CommandError as error:
                    raise BadInput(f"the database was written by a newer mab-bot ({error})") from error

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Processes that start together on a new SQLite file take turns."""
        if not (path := self.file):
            yield
            return
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
            lock = path.with_suffix(".lock").open("w")
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from error
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                with self.read() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            except sa.exc.DatabaseError as error:
                raise BadInput(f"{path}: {error.orig}") from error
            yield


def open_database(url: str) -> Database:
    """SQLite migrates itself. A shared database waits for `mab migrate`, so that an upgrade is a decision."""
    database = Database(url)
    if database.is_sqlite:
        database.migrate()
    elif database.revision() != REVISION:
        raise BadInput("the database is not at this release's schema. Run: mab migrate")
    return database


def try_lock(connection: sa.Connection, name: str) -> bool:
    """Held until this write ends. On SQLite every write is alone already."""
    lock = sa.func.pg_try_advisory_xact_lock(sa.func.hashtext(name))
    return connection.dialect.name == "sqlite" or bool(connection.scalar(sa.select(lock)))


def upsert(connection: sa.Connection, table: sa.Table) -> "sqlite.Insert | postgresql.Insert":
    """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)
