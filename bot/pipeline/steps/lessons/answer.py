"""The commands that need the lesson files of the default branch: list, dispute, enable and teach again."""

from typing import Any

from bot.adapters.store import lessons as store
from bot.core.errors import BadInput
from bot.core.lessons import Lesson
from bot.core.lessons.learned import Ruling
from bot.core.lessons.questions import tidy
from bot.core.lessons.references import first_word, named
from bot.pipeline.context import Context
from bot.pipeline.lessons.desk import Asker, Desk, answering, telling
from bot.pipeline.transaction import JobCommit, Transaction
from bot.render import lessons as render

MAX_REASON = 300


def perform(ctx: Context, verb: str, argument: str, asker: Any) -> JobCommit:
    desk, who = Desk(ctx), Asker.model_validate(asker)
    actions = {
        "lessons": lambda: _list(desk, who),
        "lesson": lambda: _teach_again(desk, who, argument),
        "dispute": lambda: _rule(desk, who, argument, suspend=True),
        "enable": lambda: _rule(desk, who, argument, suspend=False),
    }
    return answering(who, f"`/mab {verb}`", actions[verb])


def _teach_again(desk: Desk, asker: Asker, label: str) -> JobCommit:
    """A promoted lesson whose file is gone starts over."""
    [lesson] = [each for each in desk.learned if each.label == label]
    if lesson.path in desk.library.paths:
        return telling(asker, render.recorded(lesson))
    latest = max(lesson.evidence, key=lambda each: each.at)

    def commit(transaction: Transaction) -> None:
        store.lock(transaction.connection, desk.repo)
        afresh = {"state": "unreviewed", "grouped": False, "path": None, "pull": None, "draft": None}
        store.update(transaction.connection, lesson.id, advice=latest.advice, **afresh)
        transaction.learn(desk.repo)
        asker.tell(transaction, render.recorded(store.find(transaction.connection, id=lesson.id)[0]))

    return commit


def _list(desk: Desk, asker: Asker) -> JobCommit:
    with desk.ctx.database.read() as connection:
        known = store.overview(connection, desk.repo)
    elsewhere = {each.label: sum(kin.issues for kin in desk.kin(each)) for each in known.lessons}
    sections = [
        render.learned(known.lessons, desk.library.paths, elsewhere, desk.config.lessons.promote_after),
        render.measured(known.given, known.withheld, known.effect),
        render.files(desk.library, known.rulings),
    ]
    return telling(asker, render.listing(sections))


def _rule(desk: Desk, asker: Asker, argument: str, *, suspend: bool) -> JobCommit:
    name, why = first_word(argument)
    lesson = named(name, files=desk.library.lessons)
    assert isinstance(lesson, Lesson)
    if suspend and not why:
        raise BadInput("say why, after the lesson's number")
    ruling = Ruling(suspended=suspend, by=asker.login, why=tidy(desk.ctx.services.redact(why), MAX_REASON))

    def commit(transaction: Transaction) -> None:
        store.rule(transaction.connection, desk.repo, lesson.path, ruling)
        asker.tell(transaction, render.suspended(lesson) if suspend else render.enabled(lesson))

    return commit
