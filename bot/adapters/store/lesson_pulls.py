"""The pull requests that add lesson files. Each is stored before it is opened, which reserves its numbers."""

import sqlalchemy as sa

from bot.adapters.store.database import upsert
from bot.adapters.store.tables import lesson_pulls
from bot.core.lessons.names import numbers_in
from bot.core.lessons.proposal import LessonPull


def find(connection: sa.Connection, **columns: object) -> list[LessonPull]:
    query = sa.select(lesson_pulls.c.document).filter_by(**columns)
    return [LessonPull.model_validate_json(document) for document in connection.scalars(query)]


def save(connection: sa.Connection, pull: LessonPull) -> None:
    document = pull.model_dump_json(exclude_defaults=True)
    insert = upsert(connection, lesson_pulls).values(
        repo=pull.repo, subject=pull.subject, branch=pull.branch, document=document
    )
    connection.execute(
        insert.on_conflict_do_update(index_elements=["repo", "subject"], set_={"document": document})
    )


def drop(connection: sa.Connection, pull: LessonPull) -> None:
    connection.execute(lesson_pulls.delete().filter_by(repo=pull.repo, subject=pull.subject))


def taken(connection: sa.Connection, repo: str) -> set[int]:
    """Merged ones count too, since the caller may have listed the folder just before the merge."""
    pulls = [pull for pull in find(connection, repo=repo) if pull.state != "closed"]
    return numbers_in(each.lesson.path for pull in pulls for each in pull.lessons)
