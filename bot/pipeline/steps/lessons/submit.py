"""Propose one lesson upstream. From a private repository, only the text that a maintainer has confirmed."""

import hashlib
from typing import Any

from bot.adapters.store import lesson_pulls
from bot.adapters.store import lessons as store
from bot.core.errors import BadInput, Refused
from bot.core.lessons import Lesson, new_from_upstream, next_number, numbered, write_lesson
from bot.core.lessons.learned import IN_USE, Learned, wording
from bot.core.lessons.names import stem
from bot.core.lessons.proposal import LessonPull, Tried
from bot.core.lessons.references import first_word, named
from bot.pipeline.context import Context
from bot.pipeline.intake.starting import remember
from bot.pipeline.lessons.desk import Asker, Desk, answering, telling
from bot.pipeline.lessons.proposing import drafted, new_branch, propose, tried
from bot.pipeline.lessons.upstream import Upstream, read_upstream, upstream_name
from bot.pipeline.transaction import JobCommit, Transaction
from bot.render import lesson_pulls as render

_FAILURE = "I have not proposed it upstream"


def perform(ctx: Context, argument: str, asker: Any = None) -> JobCommit:
    """An asker with no login is a merged promotion, which is told of an offer but not of a refusal."""
    who = Asker.model_validate(asker) if asker else None
    return answering(who if who and who.login else None, _FAILURE, lambda: _submit(Desk(ctx), argument, who))


def _submit(desk: Desk, argument: str, asker: Asker | None) -> JobCommit:
    upstream_name(desk)
    name, rest = first_word(argument)
    lesson = named(name, [each for each in desk.learned if each.state in IN_USE], desk.library.lessons)
    confirmation = first_word(rest)[0].lower()
    if isinstance(lesson, Lesson):
        learned = next((each for each in desk.learned if each.path == lesson.path), None)
        return _offer(desk, lesson, learned, confirmation, asker)
    return _offer(desk, tried(desk, drafted(desk, lesson)).lesson, lesson, confirmation, asker)


def _offer(
    desk: Desk, lesson: Lesson, learned: Learned | None, confirmation: str, asker: Asker | None
) -> JobCommit:
    if lesson.project_specific:
        raise BadInput("it is specific to this project")
    here, upstream, name = desk.ctx.github.info(), read_upstream(desk), upstream_name(desk)
    if upstream and not new_from_upstream(upstream.library, [lesson], here.full_name):
        raise Refused(f"{name} has it already")
    number = next_number(upstream.library.paths if upstream else [])
    file = numbered(lesson.model_copy(update={"origin": None, "enabled": True, "path": ""}), number)
    if not (upstream and upstream.repo):
        page = upstream.info.html_url if upstream else here.html_url.removesuffix(here.full_name) + name
        return telling(
            asker, render.prefilled(file, name, page, (upstream.info if upstream else here).default_branch)
        )
    if here.private:
        destination = f"{upstream.info.id} {upstream.info.private}"
        code = hashlib.sha256(f"{destination}\n{write_lesson(numbered(file, 0))}".encode()).hexdigest()[:10]
        if confirmation != code:
            command = f"{lesson.path or (learned and learned.label)} {code}"
            return telling(
                asker, render.to_confirm(file, upstream.info.full_name, upstream.info.private, command)
            )
    sources = [learned, *desk.kin(learned)] if learned and not here.private else []
    evidence = [
        line
        for each in sources
        if (info := desk.public(each.repo))
        for line in render.evidence_lines(each, info.html_url)
    ]
    subject = f"family:{learned.family if learned else wording(lesson.title)}"
    return lambda transaction: _open(transaction, upstream, file, subject, evidence, asker)


def _open(
    transaction: Transaction,
    upstream: Upstream,
    lesson: Lesson,
    subject: str,
    evidence: list[str],
    asker: Asker | None,
) -> None:
    assert upstream.repo
    connection, repo = transaction.connection, str(upstream.info.id)
    store.lock(connection, repo)
    for earlier in lesson_pulls.find(connection, repo=repo):
        if earlier.subject == subject or any(each.lesson.title == lesson.title for each in earlier.lessons):
            telling(asker, f"It has been proposed upstream already. {earlier.url}".strip())(transaction)
            return
    remember(transaction, upstream.info, upstream.repo.installation_id)
    file = numbered(lesson, next_number(upstream.library.paths, lesson_pulls.taken(connection, repo)))
    pull = LessonPull(
        kind="upstream",
        repo=repo,
        subject=subject,
        branch=new_branch(stem(file.path)),
        lessons=[Tried(lesson=file)],
        evidence=evidence,
    )
    propose(transaction, pull, asker)
