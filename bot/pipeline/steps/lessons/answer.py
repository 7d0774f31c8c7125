"""The commands that need the lesson files of the default branch: list, dispute and enable."""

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
    return answering(
        who,
        f"`/mab {verb}`",
        lambda: (
            _list(desk, who) if verb == "lessons" else _rule(desk, who, argument, suspend=verb == "dispute")
        ),
    )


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
