"""Learned lessons as the rows of `mab-lessons.json`."""

import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import sqlalchemy as sa

from bot.adapters.store import lessons, repositories
from bot.core.errors import BadInput
from bot.core.lessons import LogRow
from bot.core.lessons.learned import MAX_ADVICE, MAX_TITLE, Learned, Sighting, wording
from bot.core.lessons.questions import tidy

MAX_IMPORTED = 5000


def take_in(connection: sa.Connection, repo: str, rows: Iterable[LogRow], source: str) -> tuple[int, int]:
    """How many lessons the rows hold, and how many of them are new. The same rows again change nothing."""
    merged: dict[tuple[str, str], LogRow] = {}
    for row in rows:
        if title := tidy(row.pattern, MAX_TITLE):
            key = wording(title), tidy(row.work_unit, MAX_TITLE)
            earlier = merged.get(key)
            sums = (
                {
                    "occurrences": earlier.occurrences + row.occurrences,
                    "promoted": earlier.promoted or row.promoted,
                }
                if earlier
                else {}
            )
            merged[key] = row.model_copy(update=sums)
    if len(merged) > MAX_IMPORTED:
        raise BadInput(f"{source}: more than the limit of {MAX_IMPORTED:,} different lessons and work units")
    known = lessons.find(connection, repo=repo)
    # These are our own rows, from an export.
    ours = {
        (wording(each.title), seen.unit): each.id
        for each in known
        for seen in each.evidence
        if seen.source != "import"
    }
    held, before = set(), {each.id for each in known}
    for key, row in merged.items():
        sighting = Sighting(
            source="import",
            unit=key[1],
            at=time.time(),
            title=tidy(row.pattern, MAX_TITLE),
            advice=tidy(row.recommendation or row.context, MAX_ADVICE),
            note=row.model_dump_json(exclude_defaults=True),
        )
        lesson = ours.get(key) or lessons.record(connection, repo, sighting)
        held.add(lesson)
        if lesson and row.promoted and lesson not in before:
            lessons.update(connection, lesson, state="promoted")
    return len(held), len(held - before)


def rows_of(connection: sa.Connection, repo: str | None) -> Iterator[LogRow]:
    """Of one repository or all. What was rejected, forgotten or dropped is left out."""
    names = {each.key: each.name for each in repositories.find(connection)}
    for lesson in lessons.find(connection, **({"repo": repo} if repo else {})):
        if lesson.state not in ("rejected", "forgotten") and not lesson.gone:
            yield from (_row(lesson, each, names.get(lesson.repo, "")) for each in lesson.evidence)


def _row(lesson: Learned, sighting: Sighting, project: str) -> LogRow:
    promoted = lesson.state == "promoted"
    if sighting.source == "import":
        return LogRow.model_validate_json(sighting.note).model_copy(update={"promoted": promoted})
    # The toolkit counts exact repeats, so every wording goes out under the lesson's one title.
    return LogRow(
        pattern=lesson.title,
        context=sighting.file,
        recommendation=lesson.advice,
        timestamp=f"{datetime.fromtimestamp(sighting.at, UTC):%Y-%m-%dT%H:%M:%SZ}",
        project=project,
        work_unit=sighting.unit,
        promoted=promoted,
    )
