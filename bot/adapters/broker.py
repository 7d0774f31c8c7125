"""Celery carries one message, "look at the database now". Losing it costs a moment, and nothing else."""

import logging
import os
import ssl
import threading
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from celery import Celery
from kombu.common import Broadcast

from bot.core.errors import BadInput

WAKE = "mab.wake"
PAUSE_SECONDS = 0.02
_MEMORY_OPTIONS = {"polling_interval": 0.05}
# By default a sender reconnects for ever, whatever task_publish_retry says, and a silent socket never times out.
_REDIS_OPTIONS = {
    "max_retries": 0,
    "socket_connect_timeout": 3,
    "socket_timeout": 5,
    "socket_keepalive": True,
}
log = logging.getLogger(__name__)


class Broker:
    def __init__(self, url: str) -> None:
        # These would win over any setting, and belong to another program.
        for name in ("CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL", "CELERY_RESULT_BACKEND"):
            os.environ.pop(name, None)
        self._celery = Celery("mab", set_as_current=False, fixups=[])
        # On Redis the routing key is part of the channel's name, and the two sides have different defaults.
        self._everyone = Broadcast(WAKE, routing_key=WAKE)
        self._celery.conf.update(
            # Unlike broker_url, these do not yield to another program's CELERY_BROKER_URL.
            broker_read_url=url,
            broker_write_url=url,
            # By default any certificate is accepted.
            broker_use_ssl=url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
            task_queues=[self._everyone],
            task_routes={WAKE: {"exchange": WAKE, "queue": WAKE, "routing_key": WAKE}},
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=0,
            worker_cancel_long_running_tasks_on_connection_loss=True,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            broker_transport_options=_MEMORY_OPTIONS if url.startswith("memory:") else _REDIS_OPTIONS,
        )
        self._refuse_unusable(url)
        self._wanted = threading.Event()
        threading.Thread(target=self._send, name="wake", daemon=True).start()

    def _refuse_unusable(self, url: str) -> None:
        """A broker that is down may come back. One that is misspelt would fail unseen, behind the polling."""
        try:
            if not url.startswith(("memory://", "redis://", "rediss://", "redis+socket://")):
                raise ValueError
            with self._celery.connection_for_write() as connection:
                if url.startswith(("redis:", "rediss:")):
                    int(connection.virtual_host.strip("/") or 0)
        except (ValueError, TypeError, KeyError):
            raise BadInput("MAB_BROKER_URL: expected redis://HOST:PORT/NUMBER") from None
        if url.startswith("redis") and not find_spec("redis"):
            raise BadInput('MAB_BROKER_URL: the redis package is missing. Run: pip install ".[scale]"')

    def wake(self) -> None:
        """Never waits for the broker. Calls in quick succession make one message."""
        self._wanted.set()

    def _send(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            try:
                # Celery declares no broadcast exchange for a sender, which would take it for a direct one.
                self._celery.send_task(WAKE, ignore_result=True, declare=[self._everyone.exchange])
            except Exception as error:
                log.warning("could not wake the workers, which will poll: %s", error)
                time.sleep(5)
            time.sleep(PAUSE_SECONDS)

    def listen(self, woken: Callable[[], None]) -> None:
        """Run a Celery worker in the background, until the process ends."""

        @self._celery.task(name=WAKE, shared=False)
        def wake() -> None:
            woken()

        # Celery looks its tasks up in the default app, when it runs in a thread.
        self._celery.set_default()
        quiet: dict[str, Any] = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
        worker = self._celery.WorkController(pool="solo", use_eventloop=False, **quiet)
        threading.Thread(target=worker.start, name="celery", daemon=True).start()

    def check(self) -> None:
        """Raises kombu's OperationalError if the broker does not answer."""
        with self._celery.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
