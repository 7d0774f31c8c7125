import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from bot.demo.github import pages, transport
from bot.demo.github.api import ROUTES
from bot.demo.github.faults import Faults
from bot.demo.github.repository import Files, Repository
from bot.demo.github.request import Request, Response
from bot.demo.github.routing import dispatch
from bot.demo.github.server import Server
from bot.demo.github.world import LOCK, ApiError, World, locked

T = TypeVar("T")
_OUTSIDE_THE_API = [*transport.route, *pages.route]


class Call(NamedTuple):
    """A request and its reply. `body` is the request's bytes; `rest` is False for git, pages and GraphQL."""

    method: str
    path: str
    query: dict[str, str]
    body: bytes
    status: int
    reply: Any
    by_app: bool
    rest: bool
    injected: bool
    # Those of the installation token, if the request had one.
    permissions: dict[str, str] | None = None

    @property
    def creates_content(self) -> bool:
        """Counted strictly: edits and deletions too, and everything but minting tokens and redelivery."""
        if self.path.endswith("/graphql"):
            return b"mutation" in self.body
        return self.rest and self.method != "GET" and not self.path.startswith("/app")


class GitHubStandIn(World):
    def __init__(self, folder: Path, port: int = 0) -> None:
        super().__init__(folder)
        self.faults = Faults()
        self.calls: list[Call] = []
        self._server = Server(port, self, self._answer)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        threading.Thread(target=self.hooks.run, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.hooks.stop()
        self._server.stopped = True
        self._server.shutdown()
        self._server.server_close()

    def environment(self) -> dict[str, str]:
        """The settings with which the App uses this GitHub."""
        return {
            "MAB_APP_ID": str(self.app.id),
            "MAB_PRIVATE_KEY": self.app.private_key,
            "MAB_WEBHOOK_SECRET": self.hooks.secret,
            "MAB_CLIENT_ID": self.app.client_id,
            "MAB_CLIENT_SECRET": self.app.client_secret,
            "MAB_GITHUB_URL": self.url,
        }

    @locked
    def create_repo(
        self,
        name: str,
        files: Files | Path,
        default_branch: str = "main",
        private: bool = False,
        *,
        installed: bool = True,
    ) -> Repository:
        """`name` is owner/repo, or a repository of `acme`. A path brings a git repository's HEAD along."""
        owner, _, name = name.rpartition("/")
        repo = Repository(self, self.person(owner or "acme", "Organization"), name, default_branch, private)
        if isinstance(files, Path):
            repo.move(default_branch, repo.git.fetch(str(files.absolute()), "HEAD"), self.maintainer)
        elif files:
            repo.commit(files, message="Start")
        if installed:
            repo.install()
        return repo

    def attach(self, content: bytes, media_type: str = "image/png") -> str:
        """Upload a file, as dropping it into a comment does, and return its address."""
        path = f"/user-attachments/assets/{uuid.uuid4()}"
        self.downloads[path] = (media_type, content)
        return self.url + path

    def content_creating(self) -> list[Call]:
        return [call for call in self.calls if call.by_app and call.creates_content]

    def wait_for(self, condition: Callable[[], T], timeout: float = 60) -> T:
        """The condition's first true value. It is never asked in the middle of a change."""
        deadline = time.monotonic() + timeout
        while not (value := locked(condition)()):
            if time.monotonic() > deadline:
                said = "\n".join(repr(c) for r in self.repos for issue in r.numbered for c in issue.comments)
                raise TimeoutError(f"Still waiting after {timeout} s. The comments so far:\n{said}")
            time.sleep(0.05)
        return value

    def _answer(self, request: Request) -> Response:
        method, path = request.method, request.path
        outside = not path.startswith("/repos/") and any(r.pattern.fullmatch(path) for r in _OUTSIDE_THE_API)
        mishap = self.faults.draw(method, path) if request.by_app else None
        error = mishap.error if mishap else None
        # Every reply of GitHub's has these, so a reset time alone means no limit.
        request.reply_headers |= {
            "X-RateLimit-Remaining": "4999",
            "X-RateLimit-Reset": str(int(time.time()) + 3600),
        }
        response = Response()
        with LOCK:
            try:
                if not mishap or mishap.after:
                    response = dispatch(_OUTSIDE_THE_API if outside else ROUTES, request)
            except ApiError as refusal:
                error = error or refusal
            if error:
                request.reply_headers |= error.headers
                response = Response(error.reply, error.status)
            rest = not outside and not path.endswith("/graphql")
            body, reply = (b"", None) if outside else (request.content, response.content)
            injected = bool(mishap and mishap.error)
            exchange = (method, path, request.query, body, response.status, reply)
            permissions = request.grant.permissions if request.grant else None
            self.calls.append(Call(*exchange, request.by_app, rest, injected, permissions))
        if mishap and mishap.callback:
            mishap.callback()
        return response
