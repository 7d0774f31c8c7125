"""Drafts a lesson file, tries it on the repository, and queues its pull request."""

import secrets
from collections.abc import Sequence
from typing import Any

from bot.adapters.lesson_files import files_at
from bot.adapters.store import lesson_pulls
from bot.adapters.store import lessons as store
from bot.core.lessons import Checker, Hit, Lesson, try_rule
from bot.core.lessons.learned import Learned
from bot.core.lessons.proposal import LESSON_BRANCHES, SHOWN_HITS, LessonPull, Tried
from bot.core.lessons.questions import LessonDraft
from bot.pipeline.lessons.desk import Asker, Desk
from bot.pipeline.transaction import Transaction

EVIDENCE_IN_PROMPT = 10


def _written(desk: Desk, template: str, **values: object) -> Lesson:
    draft = desk.ask(template, LessonDraft, **values)
    texts = {name: desk.ctx.services.redact(value) for name, value in draft if isinstance(value, str)}
    return draft.model_copy(update=texts).lesson(desk.ctx.repository.name.rpartition("/")[2], desk.tags)


def drafted(desk: Desk, lesson: Learned) -> Lesson:
    """It is stored at once, so that it is paid for once and its text stays put."""
    if lesson.draft:
        return lesson.draft
    draft = _written(desk, "draft", lesson=lesson, evidence=lesson.evidence[-EVIDENCE_IN_PROMPT:])
    with desk.ctx.database.write() as connection:
        store.update(connection, lesson.id, draft=draft.model_dump_json())
    return draft


def revised(desk: Desk, lesson: Lesson, text: str, requests: Sequence[str]) -> Lesson:
    new = _written(desk, "revise", text=text, requests=requests)
    kept = {"id", "path", "category", "body", "origin", "enabled"}
    kept |= {"scope"} if new.project_specific == lesson.project_specific else set()
    return new.model_copy(update={name: getattr(lesson, name) for name in kept})


def _tried(lesson: Lesson, hits: Sequence[Hit], reason: str | None = None) -> Tried:
    places = [f"{hit.path}:{hit.line}" for hit in hits[:SHOWN_HITS]]
    return Tried(lesson=lesson, hits=len(hits), places=places, reason=reason)


def tried(desk: Desk, lesson: Lesson) -> Tried:
    """A regex that is unsound or noisy is taken off."""
    trial = try_rule(lesson, files_at(desk.ctx.mirror, desk.commit))
    return _tried(trial.lesson, trial.hits, trial.reason)


def surveyed(desk: Desk, lessons: Sequence[Lesson]) -> list[Tried]:
    """The hits of lessons that stay as they are, in one pass over the repository."""
    syntactic = any(lesson.regex for lesson in lessons)
    hits = Checker(lessons, desk.tags).files(files_at(desk.ctx.mirror, desk.commit)) if syntactic else []
    return [_tried(lesson, [hit for hit in hits if hit.lesson == lesson.path]) for lesson in lessons]


def new_branch(name: str) -> str:
    """The random part keeps it apart from branches that an earlier database knew."""
    return f"{LESSON_BRANCHES}{name}-{secrets.token_hex(3)}"


def pull_job(transaction: Transaction, kind: str, repo: str, branch: str, **payload: object) -> None:
    """What happens to one pull request happens in order."""
    transaction.job(f"lessons.{kind}", repo, serial=f"{repo}:{branch}", key=None, branch=branch, **payload)


def push(
    transaction: Transaction,
    pull: LessonPull,
    asker: Asker | None = None,
    *,
    only: Sequence[Tried] | None = None,
    onto: str | None = None,
) -> None:
    """Have the branch hold its lessons, or `only` some more. With `onto`, only if it is still at that commit."""
    paths = [each.lesson.path for each in only or pull.lessons]
    pull_job(
        transaction,
        "push",
        pull.repo,
        pull.branch,
        paths=paths,
        onto=onto,
        asker=asker and asker.model_dump(),
    )


def propose(transaction: Transaction, pull: LessonPull, asker: Asker | None = None, **how: Any) -> None:
    lesson_pulls.save(transaction.connection, pull)
    push(transaction, pull, asker, **how)
