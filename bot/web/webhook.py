"""Verify a delivery, store its command durably, and answer. Nothing else happens here."""

import asyncio
import hmac
import logging
from collections.abc import Callable, Mapping

from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.adapters.store import inbox
from bot.adapters.store.database import Database
from handlers import command_for

PATHS = ("/webhook", "/webhook/")
MAX_BODY_BYTES = 25 * 1024 * 1024
MAX_GUID_LENGTH = 100
# GitHub waits ten seconds for an answer.
STORE_SECONDS = 8
FULL_GROUP = 200
# Turns of the event loop from a readable socket to `store`.
TURNS_TO_ARRIVE = 3
_STORED, _UNUSED = Response(status_code=202), Response(status_code=204)
log = logging.getLogger(__name__)


class GroupCommit:
    """Deliveries that arrive while one commit is being synced share the next."""

    def __init__(self, database: Database, wake: Callable[[], None]) -> None:
        self._database = database
        self._wake = wake
        self._waiting: list[tuple[inbox.Delivery, asyncio.Future[bool]]] = []
        self._writer: asyncio.Task[None] | None = None
        self._deadline = 0.0

    async def store(self, row: inbox.Delivery) -> bool:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            self._deadline = loop.time() + STORE_SECONDS
        stored = loop.create_future()
        self._waiting.append((row, stored))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())
        return bool(await stored)

    async def _write_all(self) -> None:
        while self._waiting:
            await self._let_others_join()
            group, self._waiting = self._waiting, []
            try:
                async with asyncio.timeout_at(self._deadline):
                    durable = await asyncio.to_thread(self._write, [row for row, _ in group])
            except TimeoutError:
                log.error("could not store %d deliveries in %d s", len(group), STORE_SECONDS)
                durable = False
            for _, stored in group:
                if not stored.cancelled():
                    stored.set_result(durable)

    async def _let_others_join(self) -> None:
        """A commit is dear, so it waits for the requests that have arrived already, and for no timer."""
        before = 0
        while before < len(self._waiting) < FULL_GROUP:
            before = len(self._waiting)
            for _ in range(TURNS_TO_ARRIVE):
                await asyncio.sleep(0)

    def _write(self, rows: list[inbox.Delivery]) -> bool:
        try:
            with self._database.write() as connection:
                inbox.append(connection, rows)
        except Exception as error:
            log.error("could not store %d deliveries: %s", len(rows), error)
            return False
        self._wake()
        return True


class Webhook:
    def __init__(self, secret: str, commits: GroupCommit) -> None:
        self._secret = secret.encode()
        self._commits = commits
        self.answers = dict.fromkeys((202, 204, 400, 401, 413, 503), 0)

    def ahead_of(self, app: ASGIApp) -> ASGIApp:
        """Deliveries skip the routing and the middleware of `app`."""

        async def front(scope: Scope, receive: Receive, send: Send) -> None:
            if scope.get("path") not in PATHS or scope.get("method") != "POST":
                return await app(scope, receive, send)
            response = await self._answer(dict(scope["headers"]), receive)
            self.answers[response.status_code] += 1
            return await response(scope, receive, send)

        return front

    async def _answer(self, headers: Mapping[bytes, bytes], receive: Receive) -> Response:
        too_large = "The body is over 25 MB."
        if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
            return PlainTextResponse(too_large, 413)
        body, more = bytearray(), True
        while more:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > MAX_BODY_BYTES:
                return PlainTextResponse(too_large, 413)
        signature = b"sha256=" + hmac.digest(self._secret, body, "sha256").hex().encode()
        if not hmac.compare_digest(signature, headers.get(b"x-hub-signature-256", b"")):
            return PlainTextResponse("The signature does not match the webhook secret.", 401)
        try:
            command = command_for(headers.get(b"x-github-event", b"").decode(), bytes(body))
        except ValueError as error:
            return PlainTextResponse(f"The body is not this event's JSON: {str(error)[:500]}", 400)
        if command is None:
            return _UNUSED
        guid = headers.get(b"x-github-delivery", b"").decode("latin-1")
        if not 0 < len(guid) <= MAX_GUID_LENGTH:
            return PlainTextResponse("The X-GitHub-Delivery header is missing or too long.", 400)
        if await self._commits.store(inbox.Delivery.of(guid, command)):
            return _STORED
        return PlainTextResponse("The delivery could not be stored.", 503)
