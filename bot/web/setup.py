"""The set-up page: test a model's key, create the GitHub App, and store both."""

import os
import re
import secrets
import threading
from collections.abc import Callable, Mapping
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from bot import settings as environment
from bot.adapters.github import GitHubSite, load_manifest
from bot.adapters.github.manifest import webhook_url
from bot.adapters.model import ping
from bot.adapters.model.providers import vendor_of
from bot.adapters.store.database import Database
from bot.adapters.store.spend import Cap, Meter
from bot.core.errors import BadInput, Fault, OverBudget, Refused
from bot.settings import Settings
from bot.web.browser import SIGN_IN_CALLBACK, origin, same, set_cookie
from bot.web.pages import STATIC, Pages

COOKIE = "mab_setup"
FIELDS = ("model", "key", "base_url", "organisation")
MAX_FIELD_BYTES = 4096


def manifest(site: str, public_url: str | None) -> dict[str, Any]:
    """`site` is the address at which the operator's browser reaches us."""
    app = load_manifest()
    aliases = [site, site.replace("//127.0.0.1", "//localhost"), site.replace("//localhost", "//127.0.0.1")]
    return app | {
        # No two Apps on GitHub may have one name.
        "name": f"{app['name']}-{secrets.token_hex(3)}",
        "url": site,
        "hook_attributes": {"url": webhook_url(public_url), "active": True},
        "redirect_url": f"{site}/setup/created",
        "setup_url": f"{site}/",
        "callback_urls": [each + SIGN_IN_CALLBACK for each in dict.fromkeys(aliases)],
    }


class Setup:
    """The link admits the first browser that opens it, and no other. `finished` is called once."""

    def __init__(self, settings: Settings, database: Database, finished: Callable[[], None]) -> None:
        self._settings, self._database, self._finished = settings, database, finished
        self._github, self._pages = GitHubSite(settings.github_url), Pages()
        # Four secrets, since each is seen in another place: the terminal, a cookie, the page and GitHub.
        self._token, self._cookie, self._csrf, self._state = (secrets.token_hex(24) for _ in range(4))
        self.path = f"/setup?token={self._token}"
        self._done = self._model_works = False
        self._lock = threading.Lock()

    def app(self) -> Starlette:
        return Starlette(
            routes=[
                Route("/setup", self._open),
                Route("/setup", self._submit, methods=["POST"]),
                Route("/setup/created", self._created),
                Route("/healthz", lambda _: PlainTextResponse("ok")),
                STATIC,
                Route("/{rest:path}", lambda _: self._refusal(503), methods=["GET", "POST"]),
            ]
        )

    def _admits(self, request: Request) -> bool:
        return not self._done and same(request.cookies.get(COOKIE), self._cookie)

    def _refusal(self, status: int = 403) -> Response:
        advice = "It works in the first browser that opens it. For a new link, start `mab serve` again."
        return self._pages.notice(status, "Set-up needs the link that mab serve printed", advice)

    async def _open(self, request: Request) -> Response:
        """Nothing is awaited here, so two browsers cannot both spend the token."""
        if same(request.query_params.get("token"), self._token):
            self._token = ""
        elif not self._admits(request):
            return self._refusal()
        response = self._form({"model": os.environ.get("MAB_MODEL", "")})
        set_cookie(response, origin(request, self._settings), COOKIE, self._cookie)
        return response

    def _form(self, typed: Mapping[str, str], error: str = "") -> Response:
        return self._pages.render("setup", 400 if error else 200, csrf=self._csrf, typed=typed, error=error)

    async def _submit(self, request: Request) -> Response:
        if not self._admits(request):
            return self._refusal()
        form = await request.form(max_files=0, max_fields=len(FIELDS) + 1, max_part_size=MAX_FIELD_BYTES)
        if not same(form.get("csrf"), self._csrf):
            return self._refusal()
        typed = {name: str(form.get(name, "")).strip() for name in FIELDS}
        try:
            await run_in_threadpool(self._keep_model, _model_variables(typed), typed["model"])
        except (BadInput, Refused, Fault, OverBudget) as error:
            return self._form(typed, str(error))
        return self._pages.render(
            "setup_app",
            posts_to=self._github.web_url,
            action=self._github.new_app_url(self._state, typed["organisation"]),
            manifest=manifest(origin(request, self._settings), self._settings.public_url),
            typed=typed,
            polling=not self._settings.public_url,
        )

    def _keep_model(self, variables: dict[str, str], model: str) -> None:
        with self._lock:
            stored = environment.stored()
            before = {name: os.environ.get(name, "") for name in variables}
            for name, value in before.items():
                if value not in ("", variables[name], stored.get(name)):
                    raise BadInput(
                        f"{name} has another value in the environment, which wins. Use that, or unset it."
                    )
            # The providers' libraries read their keys from the environment.
            os.environ.update(variables)
            try:
                ping(
                    model, Meter(self._database, [Cap("operator", "", self._settings.month_usd)], "", "setup")
                )
                environment.store(variables)
            except BaseException:
                for name, value in before.items():
                    os.environ.update({name: value}) if value else os.environ.pop(name)
                raise
            self._model_works = True

    def _created(self, request: Request) -> Response:
        query, settings = request.query_params, self._settings
        with self._lock:
            if not (self._admits(request) and self._model_works and same(query.get("state"), self._state)):
                return self._refusal()
            try:
                app = self._github.convert_manifest(query.get("code", ""))
                variables = {
                    "MAB_APP_ID": str(app.id),
                    "MAB_PRIVATE_KEY": app.pem,
                    "MAB_WEBHOOK_SECRET": app.webhook_secret,
                    "MAB_CLIENT_ID": app.client_id,
                    "MAB_CLIENT_SECRET": app.client_secret,
                    # The App is registered with these two, so they stay with it.
                    "MAB_GITHUB_URL": settings.github_url,
                    "MAB_PUBLIC_URL": settings.public_url,
                }
                environment.store({name: value for name, value in variables.items() if value})
            except (BadInput, Refused, Fault) as error:
                advice = "Reload to try again. If that fails, delete the new App on GitHub and open /setup."
                return self._pages.notice(502, "The App's credentials were not saved", f"{error}\n{advice}")
            self._done = True
        self._finished()
        response = RedirectResponse(f"{app.html_url}/installations/new", 303)
        response.delete_cookie(COOKIE)
        return response


def _model_variables(typed: Mapping[str, str]) -> dict[str, str]:
    """An empty field leaves its variable as it is."""
    for name, value in typed.items():
        if not re.fullmatch(r"[!-~]*", value):
            raise BadInput(f"The {name.replace('_', ' ')} has a space or an unusual character in it.")
    if not re.fullmatch(r"[\w-]*", typed["organisation"]):
        raise BadInput("Give the organisation's name as it is in its address on GitHub, such as acme.")
    vendor = vendor_of(typed["model"])
    if vendor is None:
        raise BadInput("Name the model as anthropic:NAME, openai:NAME or openai-responses:NAME.")
    names = {"model": "MAB_MODEL", "key": f"{vendor}_API_KEY", "base_url": f"{vendor}_BASE_URL"}
    return {name.upper(): typed[field] for field, name in names.items() if typed[field]}
