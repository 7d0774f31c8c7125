"""What needs none of the App's credentials: creating the App, and signing people in."""

from base64 import b64encode
from functools import partial
from urllib.parse import quote, urlencode

from bot.adapters.github.files import repo_path
from bot.adapters.github.http import DEFAULT_URL, Caller, Connection, json_of, parse
from bot.adapters.github.models import Installation, NewApp, RepoInfo, User
from bot.core.errors import Refused


class GitHubSite:
    def __init__(self, url: str = DEFAULT_URL) -> None:
        self.connection = Connection(url)
        self.web_url = self.connection.web_url

    def close(self) -> None:
        self.connection.client.close()

    def new_app_url(self, state: str, organisation: str | None = None) -> str:
        """Where a browser posts the `manifest` field."""
        owner = f"/organizations/{quote(organisation, safe='')}" if organisation else ""
        return f"{self.web_url}{owner}/settings/apps/new?{urlencode({'state': state})}"

    def convert_manifest(self, code: str) -> NewApp:
        path = f"/app-manifests/{quote(code, safe='')}/conversions"
        return parse(NewApp, json_of(self.connection.send("POST", path, None)))

    def sign_in_url(self, client_id: str, redirect_uri: str, state: str) -> str:
        query = urlencode({"client_id": client_id, "redirect_uri": redirect_uri, "state": state})
        return f"{self.web_url}/login/oauth/authorize?{query}"

    def exchange_code(self, client_id: str, client_secret: str, code: str) -> str:
        """The token of the person who signed in."""
        form = {"client_id": client_id, "client_secret": client_secret, "code": code}
        url = f"{self.web_url}/login/oauth/access_token"
        reply = json_of(self.connection.send("POST", url, None, "application/json", data=form))
        if "access_token" not in reply:  # a refusal comes with status 200
            raise Refused(f"GitHub refused the sign-in: {reply.get('error_description')}")
        return str(reply["access_token"])

    def revoke(self, client_id: str, client_secret: str, token: str) -> None:
        basic = {"Authorization": f"Basic {b64encode(f'{client_id}:{client_secret}'.encode()).decode()}"}
        path = f"/applications/{quote(client_id, safe='')}/token"
        self.connection.send("DELETE", path, None, headers=basic, json={"access_token": token})

    def user(self, token: str) -> User:
        return self._as(token).get(User, "/user")

    def user_repositories(self, token: str) -> list[RepoInfo]:
        """The App's repositories that this person can read, each with `can_write`."""
        api = self._as(token)
        return [
            repo
            for installation in api.pages(Installation, "/user/installations", "installations")
            if not installation.suspended_at
            for repo in api.pages(
                RepoInfo, f"/user/installations/{installation.id}/repositories", "repositories"
            )
        ]

    def repository(self, token: str, full_name: str) -> RepoInfo:
        return self._as(token).get(RepoInfo, repo_path(full_name))

    def _as(self, token: str) -> Caller:
        return Caller(partial(self.connection.send, token=token))
