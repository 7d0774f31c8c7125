"""The App itself: who it is, where it is installed, and its deliveries."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import httpx
from githubkit.auth.app import AppAuth
from jwt import PyJWTError

from bot.adapters.github.access import METADATA, Access, Tokens
from bot.adapters.github.errors import Gone, NotFound
from bot.adapters.github.files import Files, repo_path
from bot.adapters.github.http import DEFAULT_URL, Caller
from bot.adapters.github.models import Delivery, HookConfig, Identity, Installation, RepoInfo
from bot.adapters.github.repo import Repo
from bot.adapters.github.site import GitHubSite
from bot.core.errors import BadInput


class GitHubApp:
    """Keep one for each process. `pace(installation_id)` runs before each write, and may raise RetryLater."""

    def __init__(
        self,
        app_id: int | str,
        private_key: str,
        url: str = DEFAULT_URL,
        pace: Callable[[int], None] = lambda installation_id: None,
    ) -> None:
        self.site = GitHubSite(url)
        self._auth = AppAuth(self.site.connection, app_id, private_key)
        self._api = Caller(self._send)
        self._tokens = Tokens(self.site.connection, self._api)
        self._pace = pace
        self._identity: Identity | None = None

    def close(self) -> None:
        self.site.close()

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            jwt = self._auth.get_jwt()
        except (PyJWTError, ValueError, TypeError, AttributeError) as error:
            raise BadInput("MAB_PRIVATE_KEY: not the text of the App's private key (a .pem file)") from error
        return self.site.connection.send(method, path, jwt, **options)

    def identity(self) -> Identity:
        self._identity = self._identity or self._api.get(Identity, "/app")
        return self._identity

    def installations(self) -> list[Installation]:
        return list(self._api.pages(Installation, "/app/installations"))

    def repositories(self, installation_id: int) -> list[RepoInfo]:
        api = Caller(partial(self._tokens.send, installation_id, None, METADATA))
        return list(api.pages(RepoInfo, "/installation/repositories", "repositories"))

    def installation_of(self, full_name: str) -> Installation | None:
        """None where the App is not installed, or no repository has this name now."""
        try:
            return self._api.get(Installation, f"{repo_path(full_name)}/installation")
        except Gone:
            return None

    def repo(self, installation_id: int, repo_id: int) -> Repo:
        """Costs no request. Take a new one for each step."""
        access = Access(self._tokens, installation_id, repo_id, self.identity, self._pace)
        return Repo(installation_id, repo_id, access)

    def find_repo(self, full_name: str) -> Repo | None:
        installation = self.installation_of(full_name)
        if installation is None or installation.suspended_at:
            return None
        api = Caller(partial(self._tokens.send, installation.id, None, METADATA))
        return self.repo(installation.id, api.get(RepoInfo, repo_path(full_name)).id)

    def files_of(self, full_name: str, reader: Repo) -> Files:
        """Another repository's files: as the App where it is installed, else what `reader` sees of it."""
        repo = self.find_repo(full_name)
        return repo.files if repo else reader.public_files(full_name)

    def organisation_file(self, repo: Repo, path: str) -> bytes | None:
        """A file in the `.github` repository of `repo`'s owner."""
        try:
            return self.files_of(f"{repo.info().owner.login}/.github", repo).read(path)
        except Gone:
            return None

    def hook_config(self) -> HookConfig:
        """The url is empty for an App without a webhook."""
        try:
            return self._api.get(HookConfig, "/app/hook/config")
        except NotFound:
            return HookConfig()

    def deliveries(self) -> Iterator[Delivery]:
        """The last three days, newest first. Pages are fetched as they are read."""
        return self._api.pages(Delivery, "/app/hook/deliveries")

    def delivery(self, delivery_id: int) -> Delivery:
        return self._api.get(Delivery, f"/app/hook/deliveries/{delivery_id}")
