"""One signed-in request for a page, and what its viewer may see."""

from dataclasses import dataclass
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from bot.adapters.github.models import RepoInfo
from bot.adapters.store import repositories, runs
from bot.adapters.store.database import Database
from bot.core.run import Run
from bot.settings import Settings
from bot.web.pages import Pages
from bot.web.signin import SignIn, Viewer

LARGEST_ID = 2**63 - 1


@dataclass
class Visit:
    request: Request
    viewer: Viewer
    settings: Settings
    database: Database
    pages: Pages
    sign_in: SignIn

    def number(self, name: str, default: int = 0) -> int:
        """From the path or the query."""
        text = self.request.path_params.get(name) or self.request.query_params.get(name) or str(default)
        if not (text.isdecimal() and len(text) < 20 and int(text) <= LARGEST_ID):
            raise HTTPException(404)
        return int(text)

    def repo(self, key: str | None = None) -> RepoInfo:
        """What a person may not read looks the same as what does not exist."""
        with self.database.read() as connection:
            known = repositories.find(connection, key=key or str(self.number("repo")))
        info = self.sign_in.access(self.viewer, known[0]) if known else None
        if info is None:
            raise HTTPException(404)
        return info

    def run(self) -> tuple[Run, RepoInfo]:
        with self.database.read() as connection:
            run = runs.find(connection, id=self.number("run"))
        if run is None:
            raise HTTPException(404)
        return run, self.repo(run.repo)

    def render(self, name: str, **values: Any) -> Response:
        return self.pages.render(name, viewer=self.viewer, **values)
