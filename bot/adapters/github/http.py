"""One pool of connections to one GitHub, and the requests made with one kind of credential."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, TypeVar

import httpx
from githubkit import GitHubCore, UnauthAuthStrategy
from githubkit.cache import MemCacheStrategy
from githubkit.exception import RequestError, RequestFailed
from pydantic import BaseModel, ValidationError

from bot.adapters.github.errors import error_for
from bot.core.errors import BadInput, Fault

DEFAULT_URL = "https://api.github.com"
TIMEOUT = httpx.Timeout(30, connect=10)
M = TypeVar("M", bound=BaseModel)


def addresses(url: str) -> tuple[str, str]:
    """The REST API's base and the website's, from either."""
    try:
        parts = httpx.URL(url.strip())
    except httpx.InvalidURL:
        parts = httpx.URL()
    if parts.scheme not in ("http", "https") or not parts.host:
        raise BadInput(f"MAB_GITHUB_URL: {url!r} is not an address such as https://HOST/api/v3")
    host, path = parts.netloc.decode(), parts.path.rstrip("/")
    if parts.host in ("github.com", "api.github.com") or parts.host.endswith(".ghe.com"):
        host = host.removeprefix("api.")
        return f"https://api.{host}", f"https://{host}"
    if not path and parts.host not in ("127.0.0.1", "localhost", "::1"):
        path = "/api/v3"
    return f"{parts.scheme}://{host}{path}", f"{parts.scheme}://{host}{path.removesuffix('/api/v3')}"


class Connection(GitHubCore[UnauthAuthStrategy]):
    """githubkit with a timeout, a cache of its own, and no retries: it would sleep, and resend a POST."""

    def __init__(self, url: str) -> None:
        self.api_url, self.web_url = addresses(url)
        self.graphql_url = f"{self.api_url.removesuffix('/v3')}/graphql"
        super().__init__(
            base_url=self.api_url, auto_retry=False, http_cache=False, cache_strategy=MemCacheStrategy()
        )
        self.client = httpx.Client(
            base_url=self.api_url,
            timeout=TIMEOUT,
            headers={"User-Agent": "mab-bot", "Accept": "application/vnd.github+json"},
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        )

    @contextmanager
    def get_sync_client(self) -> Iterator[httpx.Client]:
        # githubkit's own client belongs to one thread, or to one request.
        yield self.client

    def send(
        self, method: str, path: str, token: str | None, accept: str | None = None, **options: Any
    ) -> httpx.Response:
        """A success or a download's redirect. A failed read is tried once more; a write never is."""
        try:
            return self._send(method, path, token, accept, options)
        except Fault as error:
            if method != "GET" or type(error) is not Fault:
                raise
            return self._send(method, path, token, accept, options)

    def _send(
        self, method: str, path: str, token: str | None, accept: str | None, options: dict[str, Any]
    ) -> httpx.Response:
        headers = {"X-GitHub-Api-Version": "2022-11-28", **options.get("headers", {})}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        headers |= {"Accept": accept} if accept else {}
        options = options | {"headers": headers}
        try:
            response = self.request(method, path, **options).raw_response
        except RequestFailed as error:
            response = error.response.raw_response
        except RequestError as error:
            raise Fault(f"GitHub at {self.api_url} did not answer: {error.exc!r}") from error
        if not response.is_success and response.status_code != 302:
            raise error_for(response)
        return response

    @contextmanager
    def download(self, url: str) -> Iterator[httpx.Response]:
        """Stream from GitHub's storage, which gets no credential of ours."""
        try:
            with self.client.stream("GET", url, headers={"Accept": "*/*"}) as response:
                if response.is_server_error:
                    raise Fault(f"GitHub's storage answered {response.status_code}")
                yield response
        except httpx.HTTPError as error:
            raise Fault(f"a download from GitHub failed: {type(error).__name__}") from error


def json_of(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError as error:
        raise Fault(f"GitHub's reply ({response.status_code}) is not JSON") from error


def parse(model: type[M], data: Any) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # The values stay out of the message, since a reply may hold a token.
        fields = ", ".join(".".join(map(str, problem["loc"])) for problem in error.errors())
        raise Fault(f"GitHub's reply is no {model.__name__}: {fields}") from None


class Caller:
    """Turns the replies of `send(method, path, **options)` into models."""

    def __init__(self, send: Callable[..., httpx.Response]) -> None:
        self.send = send

    def get(self, model: type[M], path: str, **params: Any) -> M:
        return parse(model, self.json(path, **params))

    def json(self, path: str, **params: Any) -> Any:
        return json_of(self.send("GET", path, params=params))

    def write(self, model: type[M], method: str, path: str, /, **body: Any) -> M:
        return parse(model, json_of(self.send(method, path, json=body)))

    def pages(
        self, model: type[M], path: str, key: str | None = None, accept: str | None = None, **params: Any
    ) -> Iterator[M]:
        """Every item, fetched as it is needed. `key` names the list where the reply wraps one."""
        query: Any = {"per_page": 100, **params}
        while True:
            response = self.send("GET", path, params=query, accept=accept)
            reply = json_of(response)
            yield from (parse(model, item) for item in (reply[key] if key else reply))
            if "next" not in response.links:
                return
            # Only the query is taken from the link, so that the token goes nowhere else.
            query = httpx.URL(response.links["next"]["url"]).params
