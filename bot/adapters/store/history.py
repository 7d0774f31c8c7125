"""What the dashboard reads. Each query walks an index for a bounded stretch, however long the history is."""

import heapq
import json
from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from bot.adapters.store.tables import calls, lesson_sightings, lessons, runs, steps
from bot.core.lessons.learned import Learned, Sighting
from bot.core.spend import Usage
from bot.core.states import State


class Listed(NamedTuple):
    id: int
    repo: str
    issue: int | None
    pull: int | None
    state: State
    title: str
    created_at: float


def newest_runs(connection: sa.Connection, repos: Iterable[str], before: int, limit: int) -> list[Listed]:
    """One query for each repository: a single one over several would sort all their runs."""
    older = runs.c.repo == sa.bindparam("repo"), runs.c.id < sa.literal(before, sa.BigInteger)
    query = sa.select(runs.c.id).where(*older).order_by(runs.c.id.desc()).limit(limit)
    ids = heapq.nlargest(
        limit, (each for repo in repos for each in connection.scalars(query, {"repo": repo}))
    )
    rows = sa.select(*(runs.c[name] for name in Listed._fields)).where(runs.c.id.in_(ids))
    return [Listed(*row) for row in connection.execute(rows.order_by(runs.c.id.desc()))]


def bills(connection: sa.Connection, run_ids: Iterable[int]) -> dict[int, Usage]:
    """Each run's calls, added up. Priced and unpriced ones are summed apart, so `Usage.total` can tell."""
    sums = [sa.func.sum(calls.c[name]).label(name) for name in ("input_tokens", "output_tokens", "usd")]
    query = sa.select(calls.c.run, *sums).where(calls.c.run.in_(run_ids))
    parts: dict[int, list[Usage]] = {}
    for row in connection.execute(query.group_by(calls.c.run, calls.c.usd.is_(None))):
        parts.setdefault(row.run, []).append(Usage.model_validate(row._asdict() | {"model": ""}))
    return {run: Usage.total(each) for run, each in parts.items()}


def arms_at_work(connection: sa.Connection, run_id: int) -> list[str]:
    query = sa.select(steps.c.status, steps.c.payload).filter_by(run=run_id, kind="attempt")
    return sorted(
        json.loads(row.payload)["arm"] for row in connection.execute(query) if row.status == "running"
    )


def newest_lessons(
    connection: sa.Connection, repo: str, before: int, limit: int, evidence: int
) -> list[Learned]:
    """Each has only its latest `evidence` sightings, newest first, and no draft."""
    older = lessons.c.repo == repo, lessons.c.number < sa.literal(before, sa.BigInteger)
    query = sa.select(lessons).where(*older, lessons.c.state != "forgotten").order_by(lessons.c.number.desc())
    sightings = sa.select(lesson_sightings.c.document).where(lesson_sightings.c.lesson == sa.bindparam("of"))
    latest = sightings.order_by(lesson_sightings.c.id.desc()).limit(evidence)
    found = []
    for row in connection.execute(query.limit(limit)).all():
        seen = [Sighting.model_validate_json(each) for each in connection.scalars(latest, {"of": row.id})]
        found.append(Learned.model_validate(row._asdict() | {"evidence": seen, "draft": None}))
    return found
