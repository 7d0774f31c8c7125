"""Gives due steps to threads, up to a number for each lane."""

import threading
import time
from collections.abc import Mapping

from bot.adapters.store.queue import Lane, Step
from bot.pipeline.engine import Engine

STOPPING_SECONDS = 5


class Dispatcher:
    def __init__(self, engine: Engine, slots: Mapping[Lane, int], run: int | None = None) -> None:
        """With `run`, it takes the steps of that run alone."""
        self.woken = threading.Event()
        self._engine, self._run = engine, run
        self._slots = slots
        self._last_repo = dict.fromkeys(slots, "")

    def dispatch(self) -> None:
        """Fills the slots that are free now, so that a flood of quick steps in one lane cannot hold it."""
        for lane, slots in self._slots.items():
            for _ in range(slots - self._engine.running(lane)):
                step = self._engine.claim(lane, self._last_repo[lane], self._run)
                if step is None:
                    break
                self._last_repo[lane] = step.repo
                threading.Thread(target=self._execute, args=(step,), name=step.kind, daemon=True).start()

    def rest(self, seconds: float) -> None:
        self.woken.wait(seconds)
        self.woken.clear()

    def _execute(self, step: Step) -> None:
        try:
            self._engine.execute(step)
        finally:
            self.woken.set()

    def drain(self, seconds: float) -> None:
        """Let the running steps finish for this long, then stop them, which offers them to other workers."""
        self._wait(seconds)
        self._engine.interrupt()
        self._wait(STOPPING_SECONDS)

    def _wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while any(map(self._engine.running, self._slots)) and time.monotonic() < deadline:
            time.sleep(0.02)
