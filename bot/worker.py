"""A worker advances steps and queues the periodic jobs. Celery wakes it; it also polls."""

import gc
import logging
import pkgutil
import threading
import time
from importlib import import_module

import sqlalchemy as sa

from bot.adapters.broker import Broker
from bot.adapters.store import counters, inbox, queue
from bot.adapters.store.database import DatabaseDown
from bot.pipeline import steps
from bot.pipeline.dispatcher import Dispatcher
from bot.pipeline.engine import Engine
from bot.pipeline.services import Services
from bot.pipeline.transaction import Transaction

POLL_SECONDS = 0.25
SHORT_SLOTS = 8
LESSON_SLOTS = 2
SANDBOX_SWEEP_SECONDS = 600
log = logging.getLogger(__name__)


class Worker:
    def __init__(self, services: Services, broker: Broker) -> None:
        settings = services.settings
        services.sandboxes.check()
        self._services, self._broker = services, broker
        self._dispatcher = Dispatcher(
            Engine(services),
            {
                "short": SHORT_SLOTS,
                "long": settings.slots,
                "attempt": settings.slots,
                "lessons": LESSON_SLOTS,
            },
        )
        self._stopping = False
        # With no public address, recovery is how deliveries arrive.
        self._periods = {"recover": 300 if settings.public_url else 10, "tidy": 3600, "lessons.daily": 86_400}
        self._due = dict.fromkeys(self._periods, 0.0)

    def stop(self) -> None:
        """Takes no lock, since a signal handler calls it."""
        self._stopping = True

    def run(self) -> None:
        """Until `stop`, and then until it has drained."""
        # Threads that import the same modules at once can meet half-made ones.
        for module in pkgutil.walk_packages(steps.__path__, f"{steps.__name__}."):
            import_module(module.name)
        gc.freeze()  # Each full collection would walk them all again.
        threading.Thread(target=self._keep_house, name="house", daemon=True).start()
        self._broker.listen(self._dispatcher.woken.set)
        log.info("the worker is ready")
        while not self._stopping:
            try:
                self._queue_jobs()
                inbox.admit(self._services.database)
                self._dispatcher.dispatch()
            except (DatabaseDown, sa.exc.SQLAlchemyError) as error:
                log.warning("%s", error)
                time.sleep(1)
            self._dispatcher.rest(POLL_SECONDS)
        log.info("draining")
        self._dispatcher.drain(self._services.settings.drain_seconds)

    def _queue_jobs(self) -> None:
        """Each job is queued at start-up, and then once a period by whichever worker comes first."""
        for kind, seconds in self._periods.items():
            if time.time() >= self._due[kind]:
                with self._services.database.write() as connection:
                    count, remaining = counters.tick(connection, f"job:{kind}", seconds)
                    if (count == 1 or not self._due[kind]) and not queue.count(
                        connection, queue.OPEN, serial=kind
                    ):
                        Transaction(self._services, connection).job(kind, "", serial=kind)
                self._due[kind] = time.time() + remaining

    def _keep_house(self) -> None:
        """Each worker has a disk of its own to sweep."""
        while True:
            try:
                self._services.sandboxes.sweep()
            except OSError as error:
                log.warning("could not sweep the sandboxes: %s", error)
            time.sleep(SANDBOX_SWEEP_SECONDS)
