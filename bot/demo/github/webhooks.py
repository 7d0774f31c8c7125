"""Signed deliveries, sent once each and in order by one thread. As on GitHub, a failed one is only logged."""

from __future__ import annotations

import hmac
import json
import queue
import secrets
import uuid
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import httpx

if TYPE_CHECKING:
    from bot.demo.github.world import World

TIMEOUT_SECONDS = 10
_UNASKED = ("installation", "installation_repositories", "ping")


@dataclass
class Delivery:
    guid: str
    event: str
    payload: dict[str, Any]
    redelivery: bool = False
    id: int = 0
    time: float = 0
    status_code: int = 0

    def matches(self, event: str) -> bool:
        return event in (self.event, f"{self.event}.{self.payload.get('action')}")


class Webhooks:
    """An `event` is `issues` or `issues.labeled`."""

    def __init__(self, world: World) -> None:
        self.url = ""
        self.secret = secrets.token_hex(20)
        self.deliveries: list[Delivery] = []
        self._world = world
        self._queue: queue.Queue[Delivery | None] = queue.Queue()
        self._held: list[Delivery] | None = None
        self._drop: list[str] = []
        self._duplicate: list[str] = []

    def emit(self, event: str, payload: dict[str, Any]) -> None:
        if event in self._world.app.events or event in _UNASKED:
            delivery = Delivery(str(uuid.uuid4()), event, payload)
            held = self._held
            (self._queue.put if held is None else held.append)(delivery)

    def redeliver(self, delivery: Delivery) -> None:
        self._queue.put(replace(delivery, redelivery=True))

    def drop(self, event: str) -> None:
        """The next such delivery fails on its way."""
        self._drop.append(event)

    def duplicate(self, event: str) -> None:
        """The next such delivery arrives twice."""
        self._duplicate.append(event)

    def hold(self) -> None:
        self._held = self._held or []

    def release(self, *, reverse: bool = False) -> None:
        held, self._held = self._held or [], None
        for delivery in reversed(held) if reverse else held:
            self._queue.put(delivery)

    def wait(self) -> None:
        """Until every delivery that is not held has been tried."""
        self._queue.join()

    def stop(self) -> None:
        self.url = ""
        self._queue.put(None)

    def run(self) -> None:
        with httpx.Client(timeout=TIMEOUT_SECONDS, trust_env=False) as client:
            while delivery := self._queue.get():
                for _ in range(2 if _take(self._duplicate, delivery) else 1):
                    status = 0 if _take(self._drop, delivery) else self._post(client, delivery)
                    tried = replace(delivery, id=next(self._world.ids), time=self._world.time())
                    self.deliveries.append(replace(tried, status_code=status))
                self._queue.task_done()

    def _post(self, client: httpx.Client, delivery: Delivery) -> int:
        if httpx.URL(self.url).host.endswith(".invalid"):  # never resolves, so it is not looked up
            return 0
        body = json.dumps(delivery.payload).encode()
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/stand-in",
            "X-GitHub-Delivery": delivery.guid,
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Hook-ID": "1",
            "X-GitHub-Hook-Installation-Target-ID": str(self._world.app.id),
            "X-GitHub-Hook-Installation-Target-Type": "integration",
            "X-Hub-Signature-256": f"sha256={hmac.new(self.secret.encode(), body, 'sha256').hexdigest()}",
        }
        try:
            return client.post(self.url, content=body, headers=headers).status_code
        except httpx.HTTPError:
            return 0


def _take(events: list[str], delivery: Delivery) -> bool:
    event = next(filter(delivery.matches, events), None)
    if event:
        events.remove(event)
    return event is not None
