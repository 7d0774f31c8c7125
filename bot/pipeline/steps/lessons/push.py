"""Put lesson files on their branch in a Verified commit, and open or update the pull request."""

import logging
from typing import Any

from bot.adapters.github import FileChange
from bot.adapters.github.models import Pull
from bot.adapters.store import lesson_pulls
from bot.adapters.store import lessons as store
from bot.core.errors import Refused
from bot.core.lessons import write_lesson
from bot.core.lessons.proposal import LessonPull
from bot.pipeline.context import Context
from bot.pipeline.lessons.desk import Asker, telling
from bot.pipeline.transaction import JobCommit, Transaction, nothing
from bot.render import lesson_pulls as render
from bot.render.text import inline

log = logging.getLogger(__name__)


def perform(ctx: Context, branch: str, paths: list[str], onto: str | None, asker: Any) -> JobCommit:
    who, repo = Asker.model_validate(asker) if asker else None, ctx.step.repo
    with ctx.database.read() as connection:
        pull = next(iter(lesson_pulls.find(connection, repo=repo, branch=branch)), None)
    if pull is None:
        return nothing
    try:
        opened, head = _publish(ctx, pull, paths, onto)
    except Refused as error:
        log.warning("could not propose lessons: %s", error)
        return _withdrawal(pull, paths, telling(who, f"I could not push that: {inline(str(error))}."))

    def commit(transaction: Transaction) -> None:
        store.lock(transaction.connection, repo)
        for current in lesson_pulls.find(transaction.connection, repo=repo, branch=branch):
            known = {"number": opened.number, "url": opened.html_url, "head": head}
            lesson_pulls.save(transaction.connection, current.model_copy(update=known))
        if pull.learned:
            store.update(transaction.connection, pull.learned, pull=opened.number)
        telling(who, render.REVISED if onto else render.opened(pull, opened.html_url))(transaction)

    return commit


def _publish(ctx: Context, pull: LessonPull, paths: list[str], onto: str | None) -> tuple[Pull, str]:
    github, redact = ctx.github, ctx.services.redact
    opened = github.pulls.find(pull.branch)
    if opened and opened.state == "closed":
        if pull.number:
            raise Refused("the pull request has been closed")
        return opened, opened.head.sha
    head = ctx.fetch(onto or github.branches.head(pull.branch) or ctx.default_head()[1])
    wanted = {each.lesson.path: write_lesson(each.lesson).encode() for each in pull.lessons}
    present = ctx.mirror.blobs(f"{head}:{path}" for path in paths)
    # Only a revision may replace a file.
    changes = [
        FileChange(path, wanted[path])
        for path, content in zip(paths, present, strict=True)
        if content is None or (onto and content != wanted[path])
    ]
    title, body = redact(render.title(pull)), redact(render.body(pull))
    if changes:
        head = github.branches.commit(pull.branch, head, changes, "Revise the lesson" if onto else title)
    if opened is None:
        return github.pulls.open_once(pull.branch, github.info().default_branch, title, body), head
    if (opened.title, opened.body) != (title, body):
        github.pulls.update(opened.number, title, body)
    return opened, head


def _withdrawal(pull: LessonPull, paths: list[str], explain: JobCommit) -> JobCommit:
    """What nobody has seen can be proposed again."""

    def commit(transaction: Transaction) -> None:
        connection = transaction.connection
        store.lock(connection, pull.repo)
        for current in lesson_pulls.find(connection, repo=pull.repo, branch=pull.branch):
            if current.number is None:
                lesson_pulls.drop(connection, current)
                if current.learned:
                    store.update(connection, current.learned, state="unreviewed")
            elif current.kind == "sync":
                shown = [each for each in current.lessons if each.lesson.path not in paths]
                lesson_pulls.save(connection, current.model_copy(update={"lessons": shown}))
        explain(transaction)

    return commit
