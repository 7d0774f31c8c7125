"""How a run begins."""

import secrets
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from bot.adapters.store import repositories
from bot.adapters.store.repositories import Repository
from bot.core.markdown import visible_text, without_invisible
from bot.core.run import Request, Run
from bot.pipeline.transaction import Change, Transaction

if TYPE_CHECKING:
    from bot.adapters.github.models import RepoInfo


def remember(transaction: Transaction, info: "RepoInfo", installation: int) -> None:
    repositories.remember(
        transaction.connection, Repository(str(info.id), info.full_name, installation, info.private)
    )


def new_run(repo: str, request: Request, written: str) -> Run:
    """Prompts get only what a person reading `written` would see."""
    seen = request.model_copy(
        update={"title": without_invisible(request.title), "body": visible_text(written)}
    )
    return Run(key=secrets.token_hex(3), repo=repo, started=datetime.now(UTC), request=seen)


def start_run(
    transaction: Transaction, info: "RepoInfo", issue: int, request: Request, written: str
) -> Change | None:
    """None if the issue has a live run already."""
    run = new_run(str(info.id), request, written)
    run.issue, run.web_url, run.private = issue, info.html_url, info.private
    return transaction.start(run, written)
