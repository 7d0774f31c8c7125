"""Propose a lesson that enough issues have taught: here, or upstream if they are in several repositories."""

from bot.adapters.store import lesson_pulls
from bot.adapters.store import lessons as store
from bot.core.lessons import next_number, numbered
from bot.core.lessons.learned import Learned, usable
from bot.core.lessons.names import stem
from bot.core.lessons.proposal import LessonPull
from bot.pipeline.context import Context
from bot.pipeline.lessons.desk import Desk, or_later
from bot.pipeline.lessons.proposing import drafted, new_branch, propose, tried
from bot.pipeline.transaction import JobCommit, Transaction, nothing
from bot.render.lesson_pulls import evidence_lines

MAX_OPEN = 5


def perform(ctx: Context, after: int = 0) -> JobCommit:
    """Going on only `after` the last one, it cannot loop on a lesson whose pull request GitHub refuses."""
    return or_later(ctx, lambda: _next(Desk(ctx), after)) or nothing


def _next(desk: Desk, after: int) -> JobCommit:
    needed = desk.config.lessons.promote_after
    ready = [
        each
        for each in usable(desk.learned, desk.library.paths)
        if each.state == "unreviewed" and each.grouped
    ]
    due = [each for each in ready if each.issues >= needed and each.id > after]
    if due and sum(each.state == "proposed" for each in desk.learned) < MAX_OPEN:
        return _promote(desk, due[0])
    # From a private repository it would take a confirmation, and a run is no place to ask for one.
    spread = [
        each
        for each in ready
        if 0 < each.issues < needed <= each.issues + sum(kin.issues for kin in desk.kin(each))
        and not desk.ctx.repository.private
    ]

    def commit(transaction: Transaction) -> None:
        for lesson in spread:
            key = f"lessons.submit:{lesson.id}"
            transaction.job(
                "lessons.submit", desk.repo, serial=desk.ctx.step.serial, key=key, argument=lesson.label
            )

    return commit


def _promote(desk: Desk, lesson: Learned) -> JobCommit:
    trial, web_url = tried(desk, drafted(desk, lesson)), desk.ctx.github.info().html_url

    def commit(transaction: Transaction) -> None:
        connection = transaction.connection
        store.lock(connection, desk.repo)
        if store.find(connection, id=lesson.id, state="unreviewed", title=lesson.title):
            file = numbered(
                trial.lesson, next_number(desk.library.paths, lesson_pulls.taken(connection, desk.repo))
            )
            store.update(connection, lesson.id, state="proposed")
            pull = LessonPull(
                kind="promotion",
                repo=desk.repo,
                subject=f"learned:{lesson.id}",
                branch=new_branch(stem(file.path)),
                lessons=[trial.model_copy(update={"lesson": file})],
                learned=lesson.id,
                evidence=evidence_lines(lesson, web_url),
            )
            propose(transaction, pull)
        transaction.job("lessons.promote", desk.repo, serial=desk.ctx.step.serial, after=lesson.id)

    return commit
