"""Signing in with GitHub. The session is an encrypted cookie, so any web process can serve any request."""

import base64
import hmac
import json
import re
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from bot.adapters.github import GitHubSite, Rejected
from bot.adapters.github.models import RepoInfo
from bot.adapters.store.repositories import Repository
from bot.core.errors import Fault, Refused
from bot.settings import Settings
from bot.web.browser import SIGN_IN_CALLBACK, origin, same, set_cookie

SESSION, PENDING = "mab_session", "mab_sign_in"
# A session lasts as long as GitHub's token for a user does.
SECONDS = {SESSION: 8 * 3600, PENDING: 600}
ACCESS_SECONDS = 60
_OWN_PATH = re.compile(r"(/\w+){1,6}")


@dataclass
class Viewer:
    login: str
    token: str = field(repr=False)
    csrf: str = field(repr=False)
    # Those to which GitHub says that this person was given access, by key.
    repos: dict[str, RepoInfo]
    checked: float = field(default_factory=time.monotonic)


class SignIn:
    def __init__(self, settings: Settings) -> None:
        assert settings.client_id and settings.client_secret
        self._settings, self._github = settings, GitHubSite(settings.github_url)
        self._client = settings.client_id, settings.client_secret.get_secret_value()
        keys = {name: hmac.digest(self._client[1].encode(), name.encode(), "sha256") for name in SECONDS}
        self._ciphers = {name: Fernet(base64.urlsafe_b64encode(key)) for name, key in keys.items()}
        self._viewers: dict[str, Viewer] = {}

    def _seal(self, request: Request, response: Response, name: str, *values: str) -> None:
        sealed = self._ciphers[name].encrypt(json.dumps(values).encode()).decode()
        set_cookie(response, origin(request, self._settings), name, sealed, SECONDS[name])

    def _unseal(self, request: Request, name: str) -> Any:
        try:
            return json.loads(
                self._ciphers[name].decrypt(request.cookies.get(name, "").encode(), SECONDS[name])
            )
        except InvalidToken:
            raise HTTPException(401) from None

    def start(self, request: Request) -> Response:
        state, wanted = secrets.token_hex(16), request.query_params.get("next", "")[:200]
        callback = origin(request, self._settings) + SIGN_IN_CALLBACK
        response = RedirectResponse(self._github.sign_in_url(self._client[0], callback, state), 303)
        self._seal(request, response, PENDING, state, wanted if _OWN_PATH.fullmatch(wanted) else "/")
        return response

    def finish(self, request: Request) -> Response:
        state, wanted = self._unseal(request, PENDING)
        if not same(request.query_params.get("state"), state) or "code" not in request.query_params:
            raise HTTPException(401)
        try:
            token = self._github.exchange_code(*self._client, request.query_params["code"])
        except Refused as error:
            raise HTTPException(403, str(error)) from error
        response = RedirectResponse(wanted, 303)
        self._seal(request, response, SESSION, self._github.user(token).login, token, secrets.token_hex(16))
        response.delete_cookie(PENDING)
        return response

    async def sign_out(self, request: Request) -> Response:
        _, token, csrf = self._unseal(request, SESSION)
        form = await request.form(max_files=0, max_fields=1, max_part_size=100)
        if not same(form.get("csrf"), csrf):
            raise HTTPException(403, "That request did not come from this dashboard.")
        # A copy of the cookie dies with its token. Whatever GitHub says, this browser is signed out.
        with suppress(Fault, Refused):
            await run_in_threadpool(self._github.revoke, *self._client, token)
        self._viewers.pop(csrf, None)
        response = RedirectResponse("/", 303)
        response.delete_cookie(SESSION)
        return response

    def viewer(self, request: Request) -> Viewer:
        """GitHub is asked again each minute, so access that is taken away there soon ends here."""
        login, token, csrf = self._unseal(request, SESSION)
        since = time.monotonic() - ACCESS_SECONDS
        self._viewers = {key: each for key, each in self._viewers.copy().items() if each.checked > since}
        if viewer := self._viewers.get(csrf):
            return viewer
        try:
            repos = {str(repo.id): repo for repo in self._github.user_repositories(token)}
        except Rejected as error:
            if error.status == 401:
                raise HTTPException(401) from error
            raise
        viewer = self._viewers[csrf] = Viewer(login, token, csrf, repos)
        return viewer

    def access(self, viewer: Viewer, repository: Repository) -> RepoInfo | None:
        """GitHub lists no repository merely for being public, and our note that one is may be stale."""
        if repository.key not in viewer.repos and repository.installation and not repository.private:
            with suppress(Rejected):
                info = self._github.repository(viewer.token, repository.name)
                if str(info.id) == repository.key:
                    return info
        return viewer.repos.get(repository.key)
