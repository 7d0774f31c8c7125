"""The web process."""

import asyncio
from collections.abc import Callable

import sqlalchemy as sa
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.adapters.store.database import Database, DatabaseDown
from bot.settings import Settings
from bot.web.metrics import Metrics
from bot.web.webhook import GroupCommit, Webhook


def create_app(settings: Settings, database: Database, wake: Callable[[], None]) -> ASGIApp:
    assert settings.webhook_secret
    webhook = Webhook(settings.webhook_secret.get_secret_value(), GroupCommit(database, wake))

    async def alive(_: Request) -> Response:
        return PlainTextResponse("ok")

    def ready(_: Request) -> Response:
        try:
            with database.read() as connection:
                connection.execute(sa.select(1))
        except DatabaseDown:
            return PlainTextResponse("The database does not answer.", 503)
        return PlainTextResponse("ok")

    app = Starlette(
        routes=[
            Route("/healthz", alive),
            Route("/readyz", ready),
            Route("/metrics", Metrics(database, webhook.answers).show),
        ]
    )
    # Reached only when no route matches, so a delivery pays nothing for the dashboard.
    app.router.default = _LazyDashboard(settings, database)
    return webhook.ahead_of(app)


class _LazyDashboard:
    """Loaded on the first visit, in a thread: its libraries would nearly double the memory of a web process."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        self._app: ASGIApp | None = None
        self._loading = asyncio.Lock()

    def _load(self) -> ASGIApp:
        from bot.web.dashboard import create_dashboard

        return create_dashboard(self._settings, self._database)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._loading:
            self._app = self._app or await asyncio.to_thread(self._load)
        await self._app(scope, receive, send)
