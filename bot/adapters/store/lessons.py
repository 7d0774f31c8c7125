"""Learned lessons with their evidence, maintainers' rulings on lesson files, and what lessons do to runs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import sqlalchemy as sa
from pydantic import TypeAdapter

from bot.adapters.store import counters, repositories, tables
from bot.adapters.store.database import upsert
from bot.adapters.store.tables import lesson_sightings as sightings
from bot.adapters.store.tables import lesson_uses as uses
from bot.adapters.store.tables import lesson_vectors as vectors
from bot.adapters.store.tables import lessons
from bot.core.lessons import Effect, Lesson, Tally, effect
from bot.core.lessons.learned import IN_USE, Learned, Ruling, Sighting, wording

_SUCCEEDED = ("in-review", "merged", "done")
_FAILED = ("failed", "closed", "reverted")
_BATCH = 500
EFFECT_WINDOW = 1000
_Rulings = dict[str, Ruling]


class Overview(NamedTuple):
    """`given` and `withheld` are the runs with and without unreviewed lessons. `rulings` are by path."""

    lessons: list[Learned]
    rulings: _Rulings
    given: Tally
    withheld: Tally
    effect: Effect | None


def tallies(connection: sa.Connection, repo: str) -> tuple[Tally, Tally]:
    """How the repository's latest runs ended, with unreviewed lessons and without."""
    runs = sa.select(tables.runs.c.id, tables.runs.c.state).filter_by(repo=repo)
    latest = runs.order_by(tables.runs.c.id.desc()).limit(EFFECT_WINDOW).subquery()
    query = sa.select(uses.c.withheld, latest.c.state).join(latest, latest.c.id == uses.c.run)
    rows = connection.execute(query.where(latest.c.state.in_(_SUCCEEDED + _FAILED)))
    ends = Counter((withheld, state in _SUCCEEDED) for withheld, state in rows)
    given, withheld = (Tally(ends[key, True], ends[key, True] + ends[key, False]) for key in (False, True))
    return given, withheld


def overview(connection: sa.Connection, repo: str) -> Overview:
    """A repository's learned lessons, oldest first, with their evidence and their effect."""
    given, withheld = tallies(connection, repo)
    known = [each for each in find(connection, repo=repo) if each.state != "forgotten"]
    return Overview(known, rulings(connection, repo), given, withheld, effect(given, withheld))


def lock(connection: sa.Connection, repo: str) -> None:
    """Until the commit, nobody else changes this repository's lessons or numbers a lesson file."""
    counters.add(connection, f"lessons:{repo}", 0)


def _sighting(row: sa.Row[tuple[object, ...]]) -> Sighting:
    return Sighting.model_validate_json(row.document).model_copy(update={"id": row.id})


def _where(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Learned]:
    rows = connection.execute(sa.select(lessons).where(*conditions).order_by(lessons.c.id)).all()
    query = sa.select(sightings).join(lessons, lessons.c.id == sightings.c.lesson).where(*conditions)
    evidence = defaultdict(list)
    for row in connection.execute(query.order_by(sightings.c.id)) if rows else ():
        evidence[row.lesson].append(_sighting(row))
    return [
        Learned.model_validate(
            row._asdict()
            | {"evidence": evidence[row.id], "draft": row.draft and Lesson.model_validate_json(row.draft)}
        )
        for row in rows
    ]


def find(connection: sa.Connection, **columns: object) -> list[Learned]:
    return _where(connection, *(lessons.c[name] == value for name, value in columns.items()))


def of_siblings(connection: sa.Connection, repo: str, installation: int) -> list[Learned]:
    """The standing lessons of the owner's other repositories."""
    others = sa.select(tables.repositories.c.key).where(tables.repositories.c.installation == installation)
    standing = lessons.c.state.in_([*IN_USE, "promoted"])
    return _where(connection, lessons.c.repo.in_(others), lessons.c.repo != repo, standing)


def update(connection: sa.Connection, lesson: int, **values: object) -> None:
    connection.execute(lessons.update().where(lessons.c.id == lesson).values(values))


def record(connection: sa.Connection, repo: str, sighting: Sighting) -> int | None:
    """Returns its lesson, which is new unless these very words are known. A repeat changes nothing."""
    lock(connection, repo)
    words, lesson = wording(sighting.title or sighting.note), None
    if sighting.title:
        known = sa.select(sightings.c.lesson).filter_by(repo=repo, wording=words)
        lesson = connection.scalar(known.limit(1)) or _create(connection, repo, sighting)
    document = sighting.model_dump_json(exclude_defaults=True)
    identity = {"repo": repo, "wording": words, "unit": sighting.unit, "source": sighting.source}
    insert = upsert(connection, sightings).values(**identity, lesson=lesson, document=document)
    connection.execute(
        insert.on_conflict_do_update(index_elements=list(identity), set_={"document": document})
    )
    if lesson and sighting.source != "import":
        _reinforce(connection, lesson, sighting)
    return lesson


def _create(connection: sa.Connection, repo: str, sighting: Sighting) -> int:
    values = {
        "repo": repo,
        "number": int(counters.add(connection, f"lessons:{repo}", 1)),
        "title": sighting.title,
        "advice": sighting.advice,
        "state": "unreviewed",
        # Importing a file spends nothing.
        "grouped": sighting.source == "import",
        "gone": False,
        "family": wording(sighting.title),
    }
    return int(connection.execute(lessons.insert().values(values).returning(lessons.c.id)).scalar_one())


def _reinforce(connection: sa.Connection, lesson: int, sighting: Sighting) -> None:
    """A maintainer's words replace a model's, and bring a forgotten lesson back."""
    update(connection, lesson, gone=False)
    if sighting.source == "maintainer":
        open_to_change = (lessons.c.id == lesson) & lessons.c.state.in_(["unreviewed", "forgotten"])
        unchanged = (lessons.c.title == sighting.title) & (lessons.c.advice == sighting.advice)
        draft = sa.case((unchanged, lessons.c.draft))
        values = {"title": sighting.title, "advice": sighting.advice, "state": "unreviewed", "draft": draft}
        connection.execute(lessons.update().where(open_to_change).values(values))


def merge(connection: sa.Connection, repeat: Learned, into: int) -> None:
    connection.execute(sightings.update().where(sightings.c.lesson == repeat.id).values(lesson=into))
    connection.execute(lessons.delete().where(lessons.c.id == repeat.id))
    for sighting in repeat.evidence:
        _reinforce(connection, into, sighting)


def amend(connection: sa.Connection, sighting: Sighting) -> None:
    document = sighting.model_dump_json(exclude_defaults=True)
    connection.execute(sightings.update().where(sightings.c.id == sighting.id).values(document=document))


def merged_attempts(connection: sa.Connection, repo: str) -> set[int]:
    query = sa.select(tables.outcomes.c.attempt).filter_by(repository=repo, kind="merged")
    return set(map(int, connection.scalars(query)))


def notes(connection: sa.Connection, repo: str, limit: int) -> list[Sighting]:
    """The oldest sightings that are still to be worded."""
    query = sa.select(sightings).filter_by(repo=repo, lesson=None).order_by(sightings.c.id)
    return [_sighting(row) for row in connection.execute(query.limit(limit))]


def drop_notes(connection: sa.Connection, ids: Collection[int]) -> None:
    connection.execute(sightings.delete().where(sightings.c.id.in_(ids)))


def repos_with_work(connection: sa.Connection) -> set[str]:
    unworded = sa.select(sightings.c.repo).filter_by(lesson=None)
    return set(connection.scalars(unworded.union(sa.select(lessons.c.repo).filter_by(state="unreviewed"))))


def record_use(connection: sa.Connection, run: int, *, withheld: bool) -> None:
    connection.execute(upsert(connection, uses).values(run=run, withheld=withheld).on_conflict_do_nothing())


def rulings(connection: sa.Connection, repo: str) -> _Rulings:
    return TypeAdapter(_Rulings).validate_json(repositories.note(connection, f"rulings:{repo}") or "{}")


def rule(connection: sa.Connection, repo: str, path: str, ruling: Ruling) -> None:
    lock(connection, repo)
    document = TypeAdapter(_Rulings).dump_json(rulings(connection, repo) | {path: ruling})
    repositories.set_note(connection, f"rulings:{repo}", document.decode())


def known_vectors(connection: sa.Connection, wordings: Collection[str]) -> dict[str, bytes]:
    keys = list(wordings)
    found: dict[str, bytes] = {}
    for start in range(0, len(keys), _BATCH):
        query = sa.select(vectors).where(vectors.c.wording.in_(keys[start : start + _BATCH]))
        found |= {row.wording: row.vector for row in connection.execute(query)}
    return found


def keep_vectors(connection: sa.Connection, new: Mapping[str, bytes]) -> None:
    rows = [{"wording": key, "vector": vector} for key, vector in new.items()]
    connection.execute(upsert(connection, vectors).on_conflict_do_nothing(), rows)
