"""Runs steps under leases. A step is `perform` in the module of its name, and returns what to commit."""

import json
import logging
import threading
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import sqlalchemy as sa

from bot import logs
from bot.adapters.store import queue, runs
from bot.adapters.store.database import DatabaseDown
from bot.adapters.store.queue import Step
from bot.core.errors import BadInput, Cancelled, Fault, OverBudget, Refused, RetryLater
from bot.pipeline.context import Context, RunContext
from bot.pipeline.services import Services
from bot.pipeline.transaction import Transaction
from bot.render import messages

# A cancel reaches a running step at its next renewal.
RENEW_SECONDS = 1
# Every lease runs out while the database is away. The living get this many chances to renew theirs.
RENEWALS_BEFORE_SWEEP = 6
MAX_BACKOFF_SECONDS = 300
TRIES_AFTER_CRASH = 3
TRIES_LOCALLY = 3
# About eight minutes for work, which a person can then resume, and two hours for a message.
TRIES_FOR_WORK = 11
TRIES_FOR_MESSAGES = 32
log = logging.getLogger(__name__)

Release = Callable[[sa.Connection], bool]


class Engine:
    def __init__(self, services: Services) -> None:
        self.services = services
        self._held: dict[Step, threading.Event] = {}
        self._closed = threading.Event()
        threading.Thread(target=self._tend_leases, name="leases", daemon=True).start()

    def running(self, lane: queue.Lane) -> int:
        return sum(step.lane == lane for step in list(self._held))

    def claim(self, lane: queue.Lane, after_repo: str = "", run: int | None = None) -> Step | None:
        step = queue.claim(
            self.services.database, lane, self.services.settings.lease_seconds, after_repo, run
        )
        if step:
            self._held[step] = threading.Event()
        return step

    def interrupt(self) -> None:
        """Stop the running steps, and offer them to whoever comes next."""
        self._closed.set()
        for stop in list(self._held.values()):
            stop.set()

    def _tend_leases(self) -> None:
        database, lease_seconds = self.services.database, self.services.settings.lease_seconds
        renewals = 0
        while not self._closed.wait(min(RENEW_SECONDS, lease_seconds / 4)):
            try:
                self._renew(dict(self._held))
                renewals += 1
                if renewals > RENEWALS_BEFORE_SWEEP:
                    queue.sweep(database)
            except (DatabaseDown, sa.exc.SQLAlchemyError) as error:
                if renewals:
                    log.warning("could not renew leases: %s", error)
                renewals = 0

    def _renew(self, held: dict[Step, threading.Event]) -> None:
        """With nothing held it still asks, to learn whether the database is there."""
        database = self.services.database
        with database.write() if held else database.read() as connection:
            if not held:
                connection.execute(sa.select(1))
                return
            kept = queue.renew(connection, held, self.services.settings.lease_seconds)
        for step, stop in held.items():
            if step.lease not in kept:
                stop.set()

    def execute(self, step: Step) -> None:
        logs.about.set({"run": step.run, "step": step.kind, "repo": step.repo})
        queue.in_hand.set(step)
        started = time.monotonic()
        try:
            outcome = "finished" if self._perform(step) else "lost its lease"
            level = logging.INFO if step.repo else logging.DEBUG
            log.log(level, "%s in %.2f s", outcome, time.monotonic() - started)
        except Exception as error:
            expected = isinstance(error, (Fault, Refused, BadInput, OverBudget, Cancelled))
            log.warning("try %d: %r", step.tries, error, exc_info=not expected)
            self._settle(step, error)
        finally:
            del self._held[step]

    def _settle(self, step: Step, error: Exception) -> None:
        cause = self.services.redact(str(error) or type(error).__name__).replace("\0", "")[:6000]
        try:
            self._recover(step, error, cause)
        except DatabaseDown:
            log.warning("could not record that; the lease will run out, and the step be offered again")
        except Exception:
            log.exception("parked without a message, since its run cannot be changed")
            self.services.database.persist(lambda connection: queue.hold(connection, step, cause))

    def _perform(self, step: Step) -> bool:
        if step.tries > self._most_tries(step):
            raise Refused(f"its worker died {step.tries - 1} times")
        services, stop = self.services, self._held[step]
        context = Context(services, step, stop)
        if step.run:
            with services.database.read() as connection:
                context = RunContext(services, step, stop, runs.get(connection, step.run))
        commit = import_module(f"bot.pipeline.steps.{step.kind}").perform(context, **json.loads(step.payload))
        return self._commit(step, lambda connection: queue.finish(connection, step), commit)

    def _commit(self, step: Step, release: Release, commit: Callable[[Any], None] | None = None) -> bool:
        """False if the lease is lost. Finished work outlasts a restart of the database."""

        def write(connection: sa.Connection) -> bool:
            transaction = Transaction(self.services, connection)
            # The run is locked before the step, in the same order as a cancel locks them.
            subject = transaction.change(step.run) if step.run else transaction
            held = release(connection)
            if held and commit:
                commit(subject)
                transaction.close()
            return held

        return self.services.database.persist(write)

    def _most_tries(self, step: Step) -> int:
        return (
            TRIES_LOCALLY if step.lane == "local" else TRIES_FOR_WORK if step.is_work else TRIES_FOR_MESSAGES
        )

    def _recover(self, step: Step, error: Exception, cause: str) -> None:
        def again(seconds: float, *, count: bool) -> None:
            self._commit(
                step, lambda connection: queue.postpone(connection, step, seconds, cause, count=count)
            )

        def hold(commit: Callable[[Any], None] | None = None) -> None:
            log.error("parked: %s", cause)
            self._commit(step, lambda connection: queue.hold(connection, step, cause), commit)

        def drop(commit: Callable[[Any], None] | None = None) -> None:
            self._commit(step, lambda connection: queue.finish(connection, step), commit)

        final = isinstance(error, (Refused, BadInput, OverBudget))
        allowed = self._most_tries(step) if isinstance(error, Fault) else TRIES_AFTER_CRASH
        # What fails while it is being stopped may have failed for that reason.
        if isinstance(error, Cancelled) or self._held[step].is_set():
            again(0, count=False)
        elif isinstance(error, RetryLater) and step.lane != "local":
            again(error.seconds, count=False)
        elif not final and step.tries < allowed:
            backoff = error.seconds if isinstance(error, RetryLater) else 0.25 * 2**step.tries
            again(min(backoff, MAX_BACKOFF_SECONDS), count=True)
        elif not step.is_work:
            drop() if final else hold()
        elif isinstance(error, OverBudget):
            hold(lambda change: change.ask("paused", messages.paused(cause)))
        elif isinstance(error, BadInput):
            drop(lambda change: change.refuse(cause))
        else:
            hold(lambda change: change.ask("stuck", messages.stuck(change.run, step.kind, cause)))
