"""The dashboard's routes. Every page goes through `page`, so none can be reached without signing in."""

from collections.abc import Callable

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from bot.adapters.store.database import Database, DatabaseDown
from bot.core.errors import Fault, Refused
from bot.settings import Settings
from bot.web import repo_pages, run_pages
from bot.web.browser import SIGN_IN_CALLBACK
from bot.web.pages import STATIC, Pages
from bot.web.signin import SignIn
from bot.web.visit import Visit

PAGES: dict[str, Callable[[Visit], Response]] = {
    "/": run_pages.runs_page,
    "/runs/{run}": run_pages.run_page,
    "/runs/{run}/attempts/{attempt}": run_pages.attempt_page,
    "/repos/{repo}": run_pages.runs_page,
    "/repos/{repo}/arms": repo_pages.arms_page,
    "/repos/{repo}/lessons": repo_pages.lessons_page,
    "/repos/{repo}/spend": repo_pages.spend_page,
}


def create_dashboard(settings: Settings, database: Database) -> Starlette:
    pages = Pages()
    if missing := settings.missing("client_id", "client_secret"):
        advice = f"Signing in needs {' and '.join(missing)}. See docs/setup.md."
        closed = pages.notice(503, "The dashboard is not set up", advice)
        return Starlette(routes=[STATIC, *(Route(path, closed) for path in PAGES)])
    sign_in = SignIn(settings)

    def page(view: Callable[[Visit], Response]) -> Callable[[Request], Response]:
        return lambda request: view(
            Visit(request, sign_in.viewer(request), settings, database, pages, sign_in)
        )

    def refused(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        if error.status_code == 401:
            wanted = request.url.path if request.url.path.startswith(("/runs/", "/repos/")) else "/"
            return pages.render(
                "sign_in", 401, wanted=wanted, installed="setup_action" in request.query_params
            )
        if error.status_code == 404:
            return pages.notice(404, "Not found", "There is no such page, or it is not yours to read.")
        return pages.notice(error.status_code, "Not allowed", error.detail)

    def unavailable(_: Request, error: Exception) -> Response:
        # The database's own message names its host.
        cause = "The database does not answer." if isinstance(error, DatabaseDown) else str(error)
        return pages.notice(503, "Try again in a moment", cause)

    return Starlette(
        routes=[
            *(Route(path, page(view)) for path, view in PAGES.items()),
            Route("/login", sign_in.start),
            Route(SIGN_IN_CALLBACK, sign_in.finish),
            Route("/logout", sign_in.sign_out, methods=["POST"]),
            STATIC,
        ],
        exception_handlers={HTTPException: refused, Fault: unavailable, Refused: unavailable},
    )
