"""Prometheus metrics. Anyone may ask, so they are totals alone: no repository, and no spend."""

import threading
import time
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, get_args

from starlette.requests import Request
from starlette.responses import Response

from bot.adapters.store import inbox, queue, runs
from bot.adapters.store.database import Database, DatabaseDown
from bot.core.states import ENDED, WAITING, WORKING

if TYPE_CHECKING:
    from prometheus_client import Metric

# However often strangers ask, the database is asked no more often than this.
FRESH_SECONDS = 1


class Metrics:
    def __init__(self, database: Database, answers: Mapping[int, int]) -> None:
        self._database, self._answers = database, answers
        self._one_at_a_time = threading.Lock()
        self._page, self._stale_at = b"", 0.0

    def show(self, _: Request) -> Response:
        from prometheus_client import generate_latest

        with self._one_at_a_time:
            if time.monotonic() > self._stale_at:
                self._page, self._stale_at = generate_latest(self), time.monotonic() + FRESH_SECONDS
        return Response(self._page, media_type="text/plain; version=0.0.4")

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        answers = CounterMetricFamily("mab_webhook_answers", "Answers of this process.", labels=["status"])
        for status, number in sorted(self._answers.items()):
            answers.add_metric([str(status)], number)
        yield answers
        up = partial(GaugeMetricFamily, "mab_database_up", "Whether the database answers.")
        try:
            with self._database.read() as connection:
                states, backlog = runs.count_by_state(connection), queue.backlog(connection)
                unseen, since = inbox.waiting(connection)
        except DatabaseDown:
            yield up(0)
            return
        yield up(1)

        in_state = GaugeMetricFamily("mab_runs", "Runs in each state.", labels=["state"])
        for state in sorted({*WORKING, *WAITING, *ENDED, *states}):
            in_state.add_metric([state], states.get(state, 0))
        steps = GaugeMetricFamily("mab_steps", "Steps that are not done.", labels=["lane", "status"])
        waits = GaugeMetricFamily(
            "mab_wait_seconds", "How long the oldest due step has waited.", labels=["lane"]
        )
        now = time.time()
        ready, due = backlog.get(("short", "ready"), (0, now))
        backlog["short", "ready"] = ready + unseen, min(due, since or now)
        for lane in get_args(queue.Lane):
            for step_status in (*queue.OPEN, "held"):
                steps.add_metric([lane, step_status], backlog.get((lane, step_status), (0, now))[0])
            waits.add_metric([lane], max(now - backlog.get((lane, "ready"), (0, now))[1], 0))
        yield from (in_state, steps, waits)
