"""Installation tokens, each narrowed to one repository and to what a request needs."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import httpx

from bot.adapters.github.errors import (
    NotFound,
    OpenEndedLimit,
    Rejected,
    Transferred,
    Uninstalled,
    names_a_limit,
    wait_for,
)
from bot.adapters.github.http import Caller, Connection, json_of
from bot.adapters.github.models import Identity, RepoInfo, Token
from bot.core.errors import Fault

RENEW_SECONDS_EARLY = 300
LONGEST_WAIT_SECONDS = 3600
# Permissions, as "contents:read issues:write".
Needs = str
METADATA = "metadata:read"
# An installation, one of its repositories or all, and permissions.
_Scope = tuple[int, int | None, Needs]


class Tokens:
    """Two threads may mint the same token at once, which is harmless, so there is no lock."""

    def __init__(self, connection: Connection, as_app: Caller) -> None:
        self.connection = connection
        self._as_app = as_app
        self._held: dict[_Scope, Token] = {}
        self._waits: dict[tuple[int, str], float] = {}

    def mint(self, installation_id: int, repo_id: int | None, needs: Needs) -> Token:
        body: dict[str, Any] = {"permissions": dict(need.split(":") for need in needs.split())}
        body |= {"repository_ids": [repo_id]} if repo_id else {}
        path = f"/app/installations/{installation_id}/access_tokens"
        try:
            return self._as_app.write(Token, "POST", path, **body)
        except Rejected as error:
            if error.status in (403, 404) or "not accessible" in str(error):
                raise Uninstalled(f"The App has lost its access. {error}", error.status) from error
            if "not granted" in str(error):
                advice = f"The App needs {needs}; an owner must accept that in the installation's settings."
                raise Rejected(f"{error} {advice}", error.status) from error
            raise

    def send(
        self, installation_id: int, repo_id: int | None, needs: Needs, method: str, path: str, **options: Any
    ) -> httpx.Response:
        """Where a limit names no end, GitHub asks for a wait that grows until such a request gets through."""
        kind = (installation_id, method)
        try:
            response = self._send((installation_id, repo_id, needs), method, path, options)
        except OpenEndedLimit as limit:
            limit.seconds = self._waits[kind] = min(
                max(limit.seconds, 2 * self._waits.get(kind, 0)), LONGEST_WAIT_SECONDS
            )
            raise
        self._waits.pop(kind, None)
        return response

    def _send(self, key: _Scope, method: str, path: str, options: dict[str, Any]) -> httpx.Response:
        token = self._held.get(key)
        if token and token.expires_at.timestamp() - time.time() > RENEW_SECONDS_EARLY:
            try:
                return self.connection.send(method, path, token.token, **options)
            except Rejected as error:
                if error.status != 401:
                    raise
        token = self._held[key] = self.mint(*key)
        try:
            return self.connection.send(method, path, token.token, **options)
        except Rejected as error:
            if error.status == 401:  # a new token can take a moment to reach all of GitHub
                raise Fault(str(error)) from error
            raise


class Access:
    """The App's way into one repository, under whatever name it has now."""

    def __init__(
        self,
        tokens: Tokens,
        installation_id: int,
        repo_id: int,
        identity: Callable[[], Identity],
        pace: Callable[[int], None],
    ) -> None:
        self.connection = tokens.connection
        self.identity = identity
        self.mint = partial(tokens.mint, installation_id, repo_id)
        self._send = partial(tokens.send, installation_id, repo_id)
        self._pace = partial(pace, installation_id)
        self._info: RepoInfo | None = None

    @property
    def info(self) -> RepoInfo:
        return self._info or self.refresh()

    def refresh(self) -> RepoInfo:
        # A token narrowed by id lists that one repository, whatever it is called.
        found = self.outside(METADATA).pages(RepoInfo, "/installation/repositories", "repositories")
        self._info = info = next(found, None)
        if info is None:
            raise Uninstalled("The App has lost its access to the repository.", 404)
        return info

    def needing(self, needs: Needs) -> Caller:
        """Requests with paths under this repository."""
        return Caller(partial(self._send_inside, needs))

    def outside(self, needs: Needs, prefix: str = "") -> Caller:
        """Reads of what is public."""
        return Caller(lambda method, path, **options: self._send(needs, method, prefix + path, **options))

    def _send_inside(self, needs: Needs, method: str, path: str, **options: Any) -> httpx.Response:
        name = self.info.full_name
        if method != "GET":
            self._pace()
        try:
            return self._send(needs, method, f"/repos/{name}{path}", **options)
        except Rejected as error:
            # After a rename the old name redirects, or belongs to a repository that is closed to us.
            suspect = isinstance(error, Transferred | NotFound) or error.status == 403
            if not suspect or self.refresh().full_name == name:
                raise
        return self._send(needs, method, f"/repos/{self.info.full_name}{path}", **options)

    def graphql(self, needs: Needs, query: str, **variables: Any) -> Any:
        if query.startswith("mutation"):
            self._pace()
        body = {"query": query, "variables": variables}
        response = self._send(needs, "POST", self.connection.graphql_url, json=body)
        reply = json_of(response)
        if not reply.get("errors"):
            return reply["data"]
        message = "GitHub answered: " + "; ".join(error["message"] for error in reply["errors"])
        if names_a_limit(message):
            raise wait_for(message, response.headers)
        if "Something went wrong" in message:
            raise Fault(message)
        raise Rejected(message, response.status_code)
